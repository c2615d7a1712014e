import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'setup', apiVersion: 1, apply() {} });
