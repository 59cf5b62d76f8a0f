<script setup lang="ts">
// Says when a recipe runs next, and lets an editor change that.
import { CalendarClock } from 'lucide-vue-next'
import { computed, ref } from 'vue'

import { formatDate } from '@/i18n'
import { can } from '@/session/session'
import AppButton from '@/ui/AppButton.vue'
import type { Recipe } from '@/workspace/overview'

import ScheduleDialog from './ScheduleDialog.vue'
import { t } from './scheduleMessages'

const { recipe } = defineProps<{ recipe: Recipe; small?: boolean }>()

const isOpen = ref(false)
const next = computed(() => {
  if (!recipe.schedule) return undefined
  const { settings, next_run } = recipe.schedule
  if (!settings) return t.broken
  return next_run ? (settings.on_change ? t.nextOrChange : t.next)(formatDate(next_run)) : t.whenChanged
})
</script>

<template>
  <AppButton
    v-if="recipe.runnable && can('editor', recipe.project)"
    :small
    :icon="CalendarClock"
    :title="recipe.schedule?.problem ?? undefined"
    @click="isOpen = true"
  >
    {{ next ?? t.schedule }}
  </AppButton>
  <span v-else-if="next" class="muted">{{ next }}</span>
  <ScheduleDialog v-if="isOpen" :recipe @close="isOpen = false" />
</template>
