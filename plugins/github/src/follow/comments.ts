import type { Hub, Repository } from '../hub.ts';
import type { Comment, PullState, Review, Thread } from './pull-state.ts';

/** What people with write access have said in one place, and that has had no reply. */
export interface Remark {
  /** Undefined for the pull request's own conversation. */
  thread: Thread | undefined;
  /** In a thread, the earlier comments too. */
  comments: Comment[];
}

export interface Opinions {
  remarks: Remark[];
  /** The latest approval or request for changes of each person with write access. */
  verdicts: Review[];
  /** The ids of the comments that have had a reply. */
  answered: Set<string>;
  /** Who wrote without write access. */
  strangers: string[];
}

/** A reply is sent under the user's own login, so only this mark tells it from what the user writes. */
const MARK = /^<!-- repoyoke: answers (.*) -->/;

export function markFor(ids: string[]): string {
  return `<!-- repoyoke: answers ${ids.join(' ')} -->`;
}

export async function readOpinions(state: PullState, repository: Repository, hub: Hub): Promise<Opinions> {
  const threads = state.threads.filter(({ isResolved }) => !isResolved);
  const sent = [...threads.flatMap(({ comments }) => comments.nodes), ...state.reviews, ...state.comments].filter(
    (comment) => comment.state !== 'PENDING',
  );
  const trusted = new Set<Comment>();
  for (const comment of sent) if (await isByWriter(comment, repository, hub)) trusted.add(comment);

  const replies = sent.filter(
    (comment) => MARK.test(comment.body) && (comment.viewerDidAuthor || trusted.has(comment)),
  );
  const answered = new Set(replies.flatMap(({ body }) => MARK.exec(body)![1]!.split(' ')));
  const counts = (comment: Comment): boolean =>
    trusted.has(comment) && !replies.includes(comment) && !comment.isMinimized && comment.body.trim() !== '';
  const isNew = ({ id }: Comment): boolean => !answered.has(id);

  const verdicts = new Map(
    state.reviews
      .filter((review) => trusted.has(review) && review.state !== 'COMMENTED')
      .map((review) => [review.author!.login, review]),
  );
  const asksForMore = (review: Review): boolean =>
    review.state === 'COMMENTED' ||
    (review.state === 'CHANGES_REQUESTED' && verdicts.get(review.author!.login)?.state === review.state);
  const conversation = [...state.reviews.filter(counts).filter(asksForMore), ...state.comments.filter(counts)];
  const remarks = [
    ...threads.map((thread) => ({ thread, comments: thread.comments.nodes.filter(counts) })),
    { thread: undefined, comments: conversation.filter(isNew) },
  ];
  const strangers = sent.filter(
    (comment) => comment.author?.kind === 'User' && !trusted.has(comment) && !replies.includes(comment),
  );
  return {
    remarks: remarks.filter(({ comments }) => comments.some(isNew)),
    verdicts: [...verdicts.values()],
    answered,
    strangers: [...new Set(strangers.map(({ author }) => author!.login))],
  };
}

/** An app is no person, and its login may be the same as that of one. */
async function isByWriter(comment: Comment, repository: Repository, hub: Hub): Promise<boolean> {
  if (comment.author?.kind !== 'User') return false;
  // A review says so itself, also to a contributor who may not ask for anyone's permissions.
  return (comment.review ?? comment).authorCanPushToRepository ?? hub.canWrite(repository, comment.author.login);
}
