<script setup lang="ts">
// The texts that saves have replaced. Choosing one puts it in the editor, unsaved.
import { computed, ref } from 'vue'

import { useResource } from '@/api/resource'
import { formatDate } from '@/i18n'
import { common } from '@/i18n/common'
import AppButton from '@/ui/AppButton.vue'
import AppDialog from '@/ui/AppDialog.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import FormField from '@/ui/FormField.vue'
import { type ConfigFile, readHistory } from '@/workspace/changes'

import { t } from './messages'
import TwoTexts from './TwoTexts.vue'

const props = defineProps<{ path: ConfigFile; yours: string }>()
defineEmits<{ close: []; restore: [text: string] }>()

const history = useResource(() => readHistory(props.path))
const chosen = ref(0)
const version = computed(() => history.data?.versions[chosen.value])
</script>

<template>
  <AppDialog :title="t.history" wide @close="$emit('close')">
    <AsyncContent v-slot="{ data }" :resource="history">
      <template v-if="version">
        <FormField :label="t.replacedOn">
          <select v-model="chosen">
            <option v-for="({ replaced }, index) in data.versions" :key="index" :value="index">
              {{ formatDate(replaced) }}
            </option>
          </select>
        </FormField>
        <TwoTexts :left="{ title: t.earlier, text: version.yaml }" :right="{ title: t.yours, text: yours }" />
      </template>
      <p v-else class="muted">{{ t.noHistory }}</p>
    </AsyncContent>
    <template #actions>
      <AppButton @click="$emit('close')">{{ common.cancel }}</AppButton>
      <AppButton v-if="version" variant="primary" @click="$emit('restore', version.yaml)">{{ t.restore }}</AppButton>
    </template>
  </AppDialog>
</template>
