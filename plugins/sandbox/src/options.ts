export interface SandboxOptions {
  readable?: string[];
  writable?: string[];
  env?: string[];
  hosts?: string[];
  ports?: number[];
  required?: boolean;
}

function texts(description: string, pattern = '.'): object {
  return { description, type: 'array', items: { type: 'string', pattern } };
}

export const OPTIONS_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    readable: texts("More folders or files that may be read. Relative paths start at the config file's folder."),
    writable: texts('More folders, files, sockets or devices that may be written.'),
    env: texts('Variables to pass although they would be withheld. `*` stands for any part of a name.', '^[^=]+$'),
    hosts: texts(
      'More hosts that may be reached: `name`, `*.name` or `name:port`. `*` opens all but this machine.',
      String.raw`^(\*|(\*\.)?[\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?$`,
    ),
    ports: {
      description: 'Ports of this machine that may be reached, as `localhost`.',
      type: 'array',
      items: { type: 'integer', minimum: 1, maximum: 65_535 },
    },
    required: {
      description: 'Refuses to run anything where no sandbox works. Default true.',
      type: 'boolean',
    },
  },
};
