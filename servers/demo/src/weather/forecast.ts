import * as z from 'zod';
import { conditionsOf } from './conditions.ts';
import type { OpenMeteo } from './open-meteo.ts';
import type { Place } from './places.ts';

/** What to ask the service for, and what to call it. */
const SYSTEMS = {
  metric: { query: {}, units: { temperature: '°C', wind: 'km/h', precipitation: 'mm' } },
  imperial: {
    query: { temperature_unit: 'fahrenheit', wind_speed_unit: 'mph', precipitation_unit: 'inch' },
    units: { temperature: '°F', wind: 'mph', precipitation: 'in' },
  },
};
type System = keyof typeof SYSTEMS;

/** Null where the service has no value. */
const reading = z.number().nullable();
const series = z.array(reading);
const conditions = z.string().nullable();
const common = {
  timezone: z.string(),
  units: z.object({ temperature: z.string(), wind: z.string(), precipitation: z.string() }),
};

export const Weather = z.object({
  ...common,
  time: z.string(),
  conditions,
  temperature: reading,
  feelsLike: reading,
  humidityPercent: reading,
  wind: reading,
  precipitation: reading,
});

export const Forecast = z.object({
  ...common,
  days: z.array(
    z.object({
      date: z.string(),
      conditions,
      low: reading,
      high: reading,
      wind: reading,
      precipitation: reading,
    }),
  ),
});

const Current = z.object({
  weather_code: reading,
  temperature_2m: reading,
  apparent_temperature: reading,
  relative_humidity_2m: reading,
  wind_speed_10m: reading,
  precipitation: reading,
});

const Daily = z.object({
  weather_code: series,
  temperature_2m_min: series,
  temperature_2m_max: series,
  wind_speed_10m_max: series,
  precipitation_sum: series,
});

export async function currentWeather(
  service: OpenMeteo,
  place: Place,
  system: System,
  signal: AbortSignal,
): Promise<z.infer<typeof Weather>> {
  const query = { ...queryFor(place, system), current: Object.keys(Current.shape).join() };
  const Reply = z.object({ timezone: z.string(), current: Current.extend({ time: z.string() }) });
  const { timezone, current } = await service.get('forecast', query, Reply, signal);
  return {
    timezone,
    units: SYSTEMS[system].units,
    time: current.time,
    conditions: conditionsOf(current.weather_code),
    temperature: current.temperature_2m,
    feelsLike: current.apparent_temperature,
    humidityPercent: current.relative_humidity_2m,
    wind: current.wind_speed_10m,
    precipitation: current.precipitation,
  };
}

export async function dailyForecast(
  service: OpenMeteo,
  place: Place,
  count: number,
  system: System,
  signal: AbortSignal,
): Promise<z.infer<typeof Forecast>> {
  const query = {
    ...queryFor(place, system),
    daily: Object.keys(Daily.shape).join(),
    forecast_days: count,
  };
  const Reply = z.object({
    timezone: z.string(),
    daily: Daily.extend({ time: z.array(z.string()) }),
  });
  const { timezone, daily } = await service.get('forecast', query, Reply, signal);
  const days = daily.time.map((date, day) => ({
    date,
    conditions: conditionsOf(daily.weather_code[day] ?? null),
    low: daily.temperature_2m_min[day] ?? null,
    high: daily.temperature_2m_max[day] ?? null,
    wind: daily.wind_speed_10m_max[day] ?? null,
    precipitation: daily.precipitation_sum[day] ?? null,
  }));
  return { timezone, units: SYSTEMS[system].units, days };
}

function queryFor({ latitude, longitude }: Place, system: System): Record<string, string | number> {
  return { latitude, longitude, timezone: 'auto', ...SYSTEMS[system].query };
}
