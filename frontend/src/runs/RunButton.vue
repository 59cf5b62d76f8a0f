<script setup lang="ts">
// Runs a recipe and opens the run.
import { Play } from 'lucide-vue-next'
import { ref } from 'vue'
import { useRouter } from 'vue-router'

import { can } from '@/session/session'
import AppButton from '@/ui/AppButton.vue'
import { links } from '@/workspace/links'
import type { Recipe } from '@/workspace/overview'

import { t } from './messages'
import { startRun } from './runs'

const props = defineProps<{ recipe: Recipe }>()
const router = useRouter()
const busy = ref(false)

async function start(): Promise<void> {
  busy.value = true
  const run = await startRun(props.recipe.name).finally(() => (busy.value = false))
  await router.push(links.run(run.id))
}
</script>

<template>
  <AppButton v-if="recipe.runnable && can('editor', recipe.project)" :icon="Play" :busy @click="start">
    <slot>{{ t.run }}</slot>
  </AppButton>
</template>
