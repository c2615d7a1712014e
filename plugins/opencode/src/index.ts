import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'opencode', apiVersion: 1, apply() {} });
