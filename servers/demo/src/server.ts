import { createServer, type Server } from '@tenon-mcp/protocol';
import manifest from '../package.json' with { type: 'json' };
import { MathError } from './calculator/value.ts';
import { addToLast, tour } from './prompts.ts';
import { constant, pi } from './resources.ts';
import { add, calculate, sqrt, subtract } from './tools/arithmetic.ts';
import { piDigits } from './tools/pi.ts';
import { weatherTools } from './tools/weather.ts';
import { solveWordProblem } from './tools/word-problem.ts';
import { sayHello, wordCount } from './tools/words.ts';
import { OpenMeteo, type OpenMeteoUrls, WeatherError } from './weather/open-meteo.ts';

export function createDemoServer(urls: OpenMeteoUrls = {}): Server {
  const weather = weatherTools(new OpenMeteo(urls));
  return createServer({
    name: 'tenon-demo',
    title: 'Calculator and weather',
    version: manifest.version,
    holdsNothingPrivate: true,
    tools: [
      calculate,
      add,
      subtract,
      sqrt,
      piDigits,
      wordCount,
      sayHello,
      ...weather,
      solveWordProblem,
    ],
    resources: [pi, constant],
    prompts: [addToLast, tour],
    explainError: (error) =>
      error instanceof MathError || error instanceof WeatherError ? error.message : undefined,
  });
}
