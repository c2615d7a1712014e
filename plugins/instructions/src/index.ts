import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'instructions', apiVersion: 1, apply() {} });
