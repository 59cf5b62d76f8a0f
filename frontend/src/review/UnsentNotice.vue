<script setup lang="ts">
import { computed } from 'vue'

import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import { confirm } from '@/ui/questions'
import RichText from '@/ui/RichText.vue'
import { describe } from '@/ui/toasts'

import { t } from './messages'
import { isRefusal, type Outbox } from './outbox'

const props = defineProps<{ outbox: Outbox }>()

const refused = computed(() => isRefusal(props.outbox.error))
const count = computed(() => props.outbox.parcels.flatMap((parcel) => parcel.pairs).length)

async function discard(): Promise<void> {
  const agreed = await confirm({ title: t.discardTitle, text: t.discardText, action: t.discard, danger: true })
  if (agreed && refused.value) props.outbox.discardFirst()
}
</script>

<template>
  <AppNotice v-if="outbox.error" :tone="refused || !outbox.stored ? 'bad' : 'warning'">
    <strong>{{ t.unsent(count) }}.</strong>
    {{ outbox.stored ? t.unsentText : t.unkeptText }}
    <p v-if="refused"><RichText :text="describe(outbox.error)" /></p>
    <template v-if="refused" #actions>
      <AppButton small @click="discard">{{ t.discard }}</AppButton>
    </template>
  </AppNotice>
</template>
