import { parentPort, workerData } from 'node:worker_threads';
import { decimalsOfPi } from './chudnovsky.ts';

const { places, from } = workerData as { places: number; from: number };
const decimals = decimalsOfPi(places, (share) => parentPort?.postMessage(share));
parentPort?.postMessage(decimals.slice(from - 1));
