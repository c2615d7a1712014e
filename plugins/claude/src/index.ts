import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'claude', apiVersion: 1, apply() {} });
