import { ref } from 'vue'

export type Locale = 'en' | 'fr'

export const locale = ref<Locale>('en')

/** A feature's messages in the current language. The French must have every key of the English, with its type. */
export function defineMessages<Messages extends object>(en: Messages, fr: NoInfer<Messages>): Messages {
  return new Proxy(en, { get: (_, key) => Reflect.get(locale.value === 'fr' ? fr : en, key) })
}

export function formatNumber(value: number, digits = 2): string {
  return value.toLocaleString(locale.value, { maximumFractionDigits: digits })
}

/** A share between 0 and 1. It never rounds to "none" or "all" when it is neither. */
export function formatPercent(share: number, digits = 1): string {
  const least = 10 ** -(digits + 2)
  const shown = share > 0 && share < 1 ? Math.min(Math.max(share, least), 1 - least) : share
  return shown.toLocaleString(locale.value, { style: 'percent', maximumFractionDigits: digits })
}

/** "1 row", "2,500 rows". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${new Intl.PluralRules(locale.value).select(count) === 'one' ? one : many}`
}

function formatUnit(value: number, unit: string): string {
  return value.toLocaleString(locale.value, { style: 'unit', unit, maximumFractionDigits: value < 1 ? 2 : 1 })
}

export function formatBytes(bytes: number): string {
  if (bytes >= 1e9) return formatUnit(bytes / 1e9, 'gigabyte')
  return bytes >= 1e6 ? formatUnit(bytes / 1e6, 'megabyte') : formatUnit(bytes / 1e3, 'kilobyte')
}

export function formatDuration(seconds: number): string {
  if (seconds >= 3600) return formatUnit(seconds / 3600, 'hour')
  return seconds >= 60 ? formatUnit(seconds / 60, 'minute') : formatUnit(seconds, 'second')
}

export function formatDate(instant: number): string {
  // Dates are written differently from one country of a language to the next.
  const regional = navigator.languages.find((tag) => tag.startsWith(locale.value))
  return new Date(instant).toLocaleString(regional ?? locale.value, { dateStyle: 'medium', timeStyle: 'short' })
}
