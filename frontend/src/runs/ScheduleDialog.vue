<script setup lang="ts">
import { computed, reactive, ref } from 'vue'

import { api, call } from '@/api/client'
import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'
import { type Recipe, refreshOverview } from '@/workspace/overview'

import { t } from './scheduleMessages'
import { DAYS, readTiming, WEEKDAYS, writeTiming } from './timing'

const { recipe } = defineProps<{ recipe: Recipe }>()

const saved = recipe.schedule?.settings
const timing = reactive(readTiming(saved?.cron))
const onChange = ref(saved?.on_change ?? false)
const zone = ref(saved?.cron ? (saved.time_zone ?? 'UTC') : Intl.DateTimeFormat().resolvedOptions().timeZone)
const zones = [...new Set([zone.value, 'UTC', ...Intl.supportedValuesOf('timeZone')])].sort()
const hasTimeOfDay = computed(() => ['day', 'week', 'month'].includes(timing.every))

async function save(): Promise<void> {
  const params = { path: { recipe: recipe.name } }
  const cron = writeTiming(timing)
  const body = { cron, time_zone: cron && zone.value, on_change: onChange.value, check_seconds: saved?.check_seconds }
  await call(
    cron || onChange.value
      ? api.PUT('/recipes/{recipe}/schedule', { params, body })
      : api.DELETE('/recipes/{recipe}/schedule', { params }),
  )
  await refreshOverview()
}
</script>

<template>
  <FormDialog :title="t.scheduleOf(recipe.name)" :save>
    <FormField :label="t.repeat">
      <select v-model="timing.every">
        <option v-for="(label, every) in t.every" :key="every" :value="every">{{ label }}</option>
      </select>
    </FormField>
    <div v-if="hasTimeOfDay" class="row">
      <FormField v-if="timing.every === 'month'" class="grow" :label="t.day">
        <select v-model="timing.day">
          <option v-for="day in DAYS" :key="day" :value="day">{{ day === 'L' ? t.lastDay : day }}</option>
        </select>
      </FormField>
      <FormField v-if="timing.every === 'week'" class="grow" :label="t.day">
        <select v-model="timing.weekday">
          <option v-for="day in WEEKDAYS" :key="day" :value="day">{{ t.weekdays[Number(day)] }}</option>
        </select>
      </FormField>
      <FormField class="grow" :label="t.at"><input v-model="timing.time" type="time" required /></FormField>
    </div>
    <FormField v-if="timing.every === 'custom'" :label="t.pattern" :hint="t.patternHint">
      <input v-model.trim="timing.pattern" required />
    </FormField>
    <FormField v-if="timing.every !== 'never'" :label="t.zone">
      <select v-model="zone">
        <option v-for="name in zones" :key="name">{{ name }}</option>
      </select>
    </FormField>
    <label class="row">
      <input v-model="onChange" type="checkbox" />
      {{ t.onChange }}
    </label>
    <p class="muted small">{{ t.missed }}</p>
  </FormDialog>
</template>
