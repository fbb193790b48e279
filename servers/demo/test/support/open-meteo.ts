import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

// A loopback stand-in for Open-Meteo's geocoding and forecast APIs. Its weather is made up, and
// follows from the coordinates, so a test can tell which place was asked for.

const place = (name, admin1, country, country_code, latitude, population, rest) => ({
  name,
  admin1,
  country,
  country_code,
  latitude,
  longitude: 1,
  population,
  ...rest,
});
const inAmerica = (name, state, ...rest) => place(name, state, 'United States', 'US', ...rest);

const PLACES = [
  place('Berlin', 'Land Berlin', 'Germany', 'DE', 52, 3_400_000),
  inAmerica('Berlin', 'New Hampshire', 44, 9000),
  place('Berlingen', 'Thurgau', 'Switzerland', 'CH', 47, 800_000),
  inAmerica('Springfield', 'Missouri', 37, 170_000),
  inAmerica('Springfield', 'Illinois', 39, 114_000, { regionAlias: 'IL' }),
  place('Vienna', 'Vienna', 'Austria', 'AT', 48, 1_700_000, { alias: 'Wien' }),
  inAmerica('Richmond', 'California', 38, 110_000, { regionAlias: 'CA' }),
  place('Richmond', 'British Columbia', 'Canada', 'CA', 49, 200_000),
  inAmerica('Wien', 'Wisconsin', 45),
  place('São Tomé', 'Água Grande', 'São Tomé and Príncipe', 'ST', 0, 53_000, { longitude: 0 }),
];

const CURRENT = {
  weather_code: 61,
  temperature_2m: 0,
  apparent_temperature: -2,
  relative_humidity_2m: 80,
  wind_speed_10m: 12,
  precipitation: null,
};
const DAILY = {
  weather_code: 3,
  temperature_2m_min: -4,
  temperature_2m_max: 0,
  wind_speed_10m_max: 20,
  precipitation_sum: 1.5,
};

function search({ name: query }) {
  if (query.length < 2) return { generationtime_ms: 1 };
  const [name, region] = query.split(',').map((part) => part.trim().toLowerCase());
  const results = PLACES.filter((one) =>
    [one.name, one.alias].some((known) => known?.toLowerCase().startsWith(name)),
  )
    .filter(
      (one) =>
        !region ||
        one.regionAlias?.toLowerCase() === region ||
        (region === 'usa' && one.country_code === 'US'),
    )
    // Its JSON comes from protobuf, which leaves out zeros and empty lists.
    .map((one) =>
      Object.fromEntries(
        Object.entries(one).filter(([key, value]) => value && !/alias/i.test(key)),
      ),
    );
  return { ...(results.length > 0 && { results }), generationtime_ms: 1 };
}

function forecast({ latitude, current, daily, forecast_days = 7, temperature_unit, timezone }) {
  const warmth = temperature_unit === 'fahrenheit' ? latitude * 1.8 + 32 : Number(latitude);
  const values = {
    ...(current ? CURRENT : DAILY),
    [current ? 'temperature_2m' : 'temperature_2m_max']: warmth,
  };
  const names = (current ?? daily).split(',');
  if (names.some((name) => !(name in values))) return { error: true, reason: 'Invalid variable' };
  const each = (value) => (current ? value : Array(Number(forecast_days)).fill(value));
  const time = current
    ? '2026-01-01T12:00'
    : each(0).map((_, day) => `2026-01-${String(day + 1).padStart(2, '0')}`);
  return {
    timezone: timezone === 'auto' ? 'Etc/Local' : 'GMT',
    [current ? 'current' : 'daily']: {
      time,
      ...Object.fromEntries(names.map((name) => [name, each(values[name])])),
    },
  };
}

/** `override` may take a request for itself by returning true. */
export async function standIn(override = () => false) {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    if (override(response, pathname)) return;
    const body = { '/v1/search': search, '/v1/forecast': forecast }[pathname](
      Object.fromEntries(searchParams),
    );
    response
      .writeHead(body.error ? 400 : 200, { 'content-type': 'application/json' })
      .end(JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}
