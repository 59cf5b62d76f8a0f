<script setup lang="ts">
import { t as datasets } from '@/datasets/messages'
import ProfileCard from '@/datasets/ProfileCard.vue'
import ReadingError from '@/files/ReadingError.vue'
import type { FileSource } from '@/files/source'
import { common } from '@/i18n/common'
import AppNotice from '@/ui/AppNotice.vue'
import AppSection from '@/ui/AppSection.vue'
import AsyncContent from '@/ui/AsyncContent.vue'

import CleaningItem from './CleaningItem.vue'
import { t } from './messages'
import type { Slot } from './slot'

defineProps<{ slots: Slot[] }>()
defineEmits<{ corrected: [slot: Slot, source: FileSource] }>()
</script>

<template>
  <AppSection
    v-for="({ source, profile, cleanings }, side) in slots"
    :key="side"
    :title="source?.upload ?? ''"
    :text="profile.data ? common.rows(profile.data.rows) : undefined"
  >
    <ReadingError
      v-if="source && profile.error"
      :model-value="source"
      :error="profile.error"
      :retry="profile.reload"
      @update:model-value="$emit('corrected', slots[side]!, $event)"
    />
    <AsyncContent v-else v-slot="{ data }" :resource="profile" :loading-text="datasets.profiling">
      <ul v-if="cleanings.length" class="card flush">
        <CleaningItem
          v-for="(cleaning, index) in cleanings"
          :key="index"
          v-model:accepted="cleaning.accepted"
          v-model:edited="cleaning.edited"
          :proposal="cleaning.proposal"
        />
      </ul>
      <AppNotice v-else tone="good">{{ t.nothingToClean }}</AppNotice>
      <ul class="cards">
        <ProfileCard v-for="column in data?.columns" :key="column.name" :column />
      </ul>
    </AsyncContent>
  </AppSection>
</template>

<style scoped>
.cards {
  --card-width: 240px;
}
</style>
