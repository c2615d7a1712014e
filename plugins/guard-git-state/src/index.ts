import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'guard-git-state', apiVersion: 1, apply() {} });
