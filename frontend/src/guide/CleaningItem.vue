<script setup lang="ts">
import { computed, ref } from 'vue'

import { common } from '@/i18n/common'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'

import { t } from './messages'
import RuleDialog from './RuleDialog.vue'
import type { Cleaning, Rule } from './slot'

const { proposal } = defineProps<{ proposal: Cleaning['proposal'] }>()
const accepted = defineModel<boolean>('accepted', { required: true })
const edited = defineModel<Rule>('edited')

const editing = ref(false)
const title = computed(() => t.proposals[proposal.kind](proposal.column ?? ''))
const rule = computed(() => edited.value ?? (proposal.rule as Rule))

const quoted = (value: string): string => (value ? `“${value}”` : common.blank)
</script>

<template>
  <li class="row">
    <label class="row grow">
      <input v-model="accepted" type="checkbox" />
      <span class="grow text">
        {{ title }}
        <span
          v-if="!edited"
          class="muted small truncate examples"
          v-text="
            proposal.examples
              .slice(0, 3)
              .map(({ before, after }) => `${quoted(before)} → ${quoted(after)}`)
              .join('   ')
          "
        />
      </span>
    </label>
    <AppBadge>{{ edited ? t.edited : common.rows(proposal.rows) }}</AppBadge>
    <AppButton v-if="rule.params?.values" small @click="editing = true">{{ t.edit }}</AppButton>
    <RuleDialog v-if="editing" :title :rule @edited="((edited = $event), (accepted = true))" @close="editing = false" />
  </li>
</template>

<style scoped>
li {
  padding: 10px var(--space-4);
}

li + li {
  border-top: 1px solid var(--border);
}

label.row {
  gap: var(--space-3);
  cursor: pointer;
}

.text {
  display: grid;
}

.examples {
  white-space: pre;
}
</style>
