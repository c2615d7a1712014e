import { definePlugin, type CommandSpec } from '@repoyoke/core';

export interface Options {
  run?: CommandSpec;
}

/** A command that ends well without any of these, such as `prepare` or `accept`, has no news. */
const STEPS_WITH_NEWS = ['agent', 'commit', 'merge', 'remove', 'follow'];

export default definePlugin<Options>({
  name: 'notify',
  apiVersion: 1,
  commands: ({ run }) => (run ? [run] : []),
  optionsSchema: {
    type: 'object',
    additionalProperties: false,
    properties: {
      run: {
        description:
          "A shell line, or a program and its arguments, for each time a task stops or ends. It gets the task's report on stdin.",
        type: ['string', 'array'],
        minLength: 1,
        minItems: 1,
        items: { type: 'string' },
      },
    },
  },
  apply(hooks, context) {
    const { run } = context.options;
    if (!run) return;
    const withNews = new Set<string>();
    hooks.progress.tap('notify', (event) => {
      if (event.type === 'step-end' && STEPS_WITH_NEWS.includes(event.step)) withNews.add(event.task);
    });
    hooks.afterCommand.tapPromise('notify', async ({ task, report }) => {
      const hasNews = withNews.delete(task.id) || (report.error && report.error.kind !== 'usage');
      if (!hasNews) return;
      const failure = await (await import('./send.ts')).send(run, report, context);
      if (failure) task.warn(`The notify command failed: ${failure}`);
    });
  },
});
