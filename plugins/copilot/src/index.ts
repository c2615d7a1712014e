import { definePlugin } from '@repoyoke/core';

export default definePlugin({ name: 'copilot', apiVersion: 1, apply() {} });
