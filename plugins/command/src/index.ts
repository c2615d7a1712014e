import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'command', apiVersion: 1, apply() {} });
