<script setup lang="ts">
// What the votes on a pair come to and who cast them or, with no vote, what its score proposes.
import { computed } from 'vue'

import { formatDate } from '@/i18n'
import AppBadge from '@/ui/AppBadge.vue'

import { proposal } from './cells'
import { useDesk } from './desk'
import { t } from './messages'
import { type Pair, TONES } from './types'

const props = defineProps<{ pair: Pair }>()
const { settings } = useDesk()
const proposed = computed(() => proposal(props.pair, settings))
</script>

<template>
  <div v-if="pair.outcome" class="status">
    <AppBadge :tone="TONES[pair.outcome]">{{ t.verdicts[pair.outcome] }}</AppBadge>
    <div v-for="vote in pair.votes" :key="vote.reviewer" class="muted" :title="formatDate(vote.at)">
      {{ vote.reviewer }}
      <template v-if="vote.settles">{{ t.settles }}</template>
      <template v-else-if="pair.votes.length > 1">· {{ t.verdicts[vote.verdict] }}</template>
    </div>
  </div>
  <span v-else-if="proposed" class="muted status">
    {{ t.proposals[proposed.doubtful ? 'doubtful' : proposed.same ? 'same' : 'different'] }}
  </span>
</template>

<style scoped>
.status {
  white-space: nowrap;
}
</style>
