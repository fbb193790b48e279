export { RawClient, type RawClientOptions } from './raw-client.ts';
export { joinInProcess, type SpawnedServer, spawnServer } from './start.ts';
