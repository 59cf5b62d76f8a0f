<script setup lang="ts">
// Shows the pairs that one decision would cover. Nothing that is not shown is decided.
import { computed, ref } from 'vue'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import { common } from '@/i18n/common'
import AppButton from '@/ui/AppButton.vue'
import AppDialog from '@/ui/AppDialog.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'

import { useDesk } from './desk'
import { t } from './messages'
import PairTable from './PairTable.vue'
import type { Answer, Pair } from './types'

const props = defineProps<{ model: Pair }>()
defineEmits<{ close: []; decide: [answer: Answer, pairs: Pair[]] }>()
const { params, answers } = useDesk()

const sameValues = ref(false)
const rules = computed(() => [
  { value: false, label: t.sameWay },
  { value: true, label: t.sameValues },
])
const found = useResource((signal) => {
  const body = { pair: props.model.id, same_values: sameValues.value }
  return call(api.POST('/datasets/{dataset}/review/similar', { params, body, signal }))
})

const shown = computed(() => [props.model, ...(found.data?.pairs ?? [])])
const leftOut = ref(new Set<string>())
const chosen = computed(() => shown.value.filter(({ id }) => !leftOut.value.has(id)))

function toggle({ id }: Pair): void {
  if (!leftOut.value.delete(id)) leftOut.value.add(id)
}

function toggleAll(): void {
  leftOut.value = new Set(chosen.value.length < shown.value.length ? [] : shown.value.map(({ id }) => id))
}
</script>

<template>
  <AppDialog :title="t.similarTitle" wide @close="$emit('close')">
    <div class="row"><SegmentedControl v-model="sameValues" :label="t.likenessRule" :options="rules" /></div>
    <AsyncContent v-slot="{ data }" :resource="found">
      <p class="muted" role="status">{{ data.total ? t.similarFound(data.pairs.length, data.total) : t.noSimilar }}</p>
      <PairTable :pairs="shown" :label="t.similar" class="list">
        <template #headBefore>
          <th>
            <input
              type="checkbox"
              :aria-label="t.includeAll"
              :checked="chosen.length === shown.length"
              @change="toggleAll"
            />
          </th>
        </template>
        <template #before="{ pair }">
          <td>
            <input type="checkbox" :aria-label="t.include" :checked="!leftOut.has(pair.id)" @change="toggle(pair)" />
          </td>
        </template>
      </PairTable>
    </AsyncContent>
    <template #actions>
      <AppButton @click="$emit('close')">{{ common.cancel }}</AppButton>
      <AppButton
        v-for="answer in answers"
        :key="answer"
        :variant="answer === 'same' ? 'primary' : undefined"
        :disabled="found.loading || !!found.error || !chosen.length"
        @click="$emit('decide', answer, chosen)"
      >
        {{ t.applyTo(t.verdicts[answer], chosen.length) }}
      </AppButton>
    </template>
  </AppDialog>
</template>

<style scoped>
.list {
  max-height: 50vh;
  overflow-wrap: normal;
}

input {
  vertical-align: middle;
}
</style>
