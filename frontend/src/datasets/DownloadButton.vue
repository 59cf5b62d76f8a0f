<script setup lang="ts">
import { ChevronDown, Download } from 'lucide-vue-next'
import { computed } from 'vue'

import { common } from '@/i18n/common'
import ActionMenu from '@/ui/ActionMenu.vue'
import AppButton from '@/ui/AppButton.vue'

import { t } from './messages'
import { downloadAddress, type Source, type View } from './rows'

const props = defineProps<{ source: Source; view?: View; variant?: 'primary' }>()

const FORMATS = { xlsx: 'Excel', csv: 'CSV', json: 'JSON', parquet: 'Parquet' }
const address = (format: string): string => downloadAddress(props.source, format, props.view)
const formats = computed(() => Object.entries(FORMATS).map(([format, label]) => ({ label, href: address(format) })))
</script>

<template>
  <div class="split">
    <AppButton :variant :icon="Download" :href="address('xlsx')">{{ common.download }}</AppButton>
    <ActionMenu :variant="variant ?? 'plain'" :icon="ChevronDown" :label="t.otherFormats" :items="formats" />
  </div>
</template>

<style scoped>
.split {
  display: flex;
}

.split > .button {
  border-start-end-radius: 0;
  border-end-end-radius: 0;
}

.split > .primary {
  margin-right: 2px;
}

.split :deep([popovertarget]) {
  margin-left: -1px;
  border-start-start-radius: 0;
  border-end-start-radius: 0;
}
</style>
