import { ErrorCode } from '../jsonrpc/errors.ts';
import type { Question } from '../schema/questions.ts';
import { AskError } from './errors.ts';
import type { Exchange } from './exchange.ts';
import { Unanswered } from './questions.ts';

const MAX_ROUNDS = 32;

/** Makes `attempt` again and again, each time with the answers that `put` got to its questions. */
export async function untilAnswered<Result>(
  exchange: Exchange,
  put: (key: string, question: Question) => Promise<unknown>,
  attempt: (answerTo: (key: string, question: Question) => unknown) => Promise<Result>,
): Promise<Result> {
  // Keyed by the whole question, so that a changed question is asked again.
  const answers = new Map<string, unknown>();
  const collect = async (asked: [string, Question]): Promise<void> => {
    answers.set(JSON.stringify(asked), await put(...asked));
  };
  for (let round = 0; round <= MAX_ROUNDS; round++) {
    try {
      return await attempt((key, question) => answers.get(JSON.stringify([key, question])));
    } catch (error) {
      if (!(error instanceof Unanswered) || exchange.aborted) throw error;
      if (round < MAX_ROUNDS) await Promise.all([...error.questions].map(collect));
    }
  }
  const reason = `The request was still asking after ${MAX_ROUNDS} rounds of questions.`;
  throw new AskError(ErrorCode.internalError, reason);
}
