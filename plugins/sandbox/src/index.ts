import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'sandbox', apiVersion: 1, apply() {} });
