import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'github', apiVersion: 1, apply() {} });
