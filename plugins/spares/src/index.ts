import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'spares', apiVersion: 1, apply() {} });
