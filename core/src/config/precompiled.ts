import type { ValidateFunction } from 'ajv';

/**
 * Validators by the JSON text of their schema. The bundler replaces this module with the compiled validators of the
 * config and the built-in plugins, so that an ordinary command never loads ajv's compiler.
 */
export const precompiled: ReadonlyMap<string, ValidateFunction> = new Map();
