import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'codex', apiVersion: 1, apply() {} });
