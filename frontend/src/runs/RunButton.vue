<script setup lang="ts">
// Runs a recipe, or one of its phases, and opens the run.
import { Play, StepForward } from 'lucide-vue-next'
import { computed, ref } from 'vue'
import { useRouter } from 'vue-router'

import { can } from '@/session/session'
import ActionMenu from '@/ui/ActionMenu.vue'
import AppButton from '@/ui/AppButton.vue'
import { links } from '@/workspace/links'
import type { Recipe } from '@/workspace/overview'

import { t } from './messages'
import { startRun } from './runs'

defineOptions({ inheritAttrs: false })

const props = defineProps<{ recipe: Recipe }>()
const router = useRouter()
const busy = ref(false)

async function start(phase?: string): Promise<void> {
  busy.value = true
  const run = await startRun(props.recipe.name, phase).finally(() => (busy.value = false))
  await router.push(links.run(run.id))
}

const phases = computed(() =>
  props.recipe.phases.map((phase) => ({ label: t.runPhase(phase), run: () => start(phase) })),
)
</script>

<template>
  <template v-if="recipe.runnable && can('editor', recipe.project)">
    <AppButton v-bind="$attrs" once :icon="Play" :busy @click="start()">
      <slot>{{ t.run }}</slot>
    </AppButton>
    <ActionMenu
      v-if="phases.length > 1 && recipe.last_run"
      :variant="'small' in $attrs ? undefined : 'plain'"
      :icon="StepForward"
      :label="t.onePhase"
      :items="phases"
    />
  </template>
</template>
