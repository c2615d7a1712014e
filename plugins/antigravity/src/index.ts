import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'antigravity', apiVersion: 1, apply() {} });
