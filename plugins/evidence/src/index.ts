import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'evidence', apiVersion: 1, apply() {} });
