import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'guard-protected-config', apiVersion: 1, apply() {} });
