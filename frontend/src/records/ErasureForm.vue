<script setup lang="ts">
import { Eraser, Search } from 'lucide-vue-next'
import { computed, ref, shallowRef, watch } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { formatDate } from '@/i18n'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import AppSection from '@/ui/AppSection.vue'
import ErrorState from '@/ui/ErrorState.vue'
import FormField from '@/ui/FormField.vue'
import { confirm } from '@/ui/questions'
import { useAction } from '@/ui/toasts'

import CopyTable from './CopyTable.vue'
import { t } from './messages'

const words = ref('')
const shown = shallowRef<{ words: string; findings: Schemas['ErasureFindings']; isErased: boolean }>()
const findings = computed(() => shown.value?.findings)
const areAllOne = ref(false)

// Only what is on the screen can be erased.
watch(words, () => (shown.value = undefined))

const { run, busy, error } = useAction(
  async (route: '/erasure/search' | '/erasure', body: Schemas['ErasureRequest']) => {
    const found = await call(api.POST(route, { body }))
    areAllOne.value = false
    shown.value = { words: body.words, findings: found, isErased: route === '/erasure' }
  },
)

async function erase(): Promise<void> {
  if (!shown.value) return
  const body = { words: shown.value.words, at_most: shown.value.findings.too_many ?? undefined }
  if (await confirm({ title: t.eraseQuestion(body.words), text: t.eraseText, action: t.erase, danger: true })) {
    await run('/erasure', body)
  }
}
</script>

<template>
  <form class="card stack tight" @submit.prevent="run('/erasure/search', { words })">
    <FormField :label="t.person" :hint="t.personHint">
      <input v-model.trim="words" required autocomplete="off" :readonly="busy" />
    </FormField>
    <div class="row">
      <AppButton submit variant="primary" :icon="Search" :busy>{{ t.findCopies }}</AppButton>
    </div>
  </form>
  <ErrorState v-if="error" :error />
  <template v-if="shown && findings">
    <AppNotice v-if="shown.isErased" tone="good">{{ t.erased }}</AppNotice>
    <AppNotice v-else-if="!findings.kept.length">{{ t.noCopy }}</AppNotice>
    <AppSection
      v-if="findings.kept.length"
      :title="shown.isErased ? t.removedTitle : t.keptTitle"
      :text="shown.isErased ? undefined : t.keptText"
    >
      <CopyTable :copies="findings.kept" />
    </AppSection>
    <AppSection v-if="findings.own.length" :title="t.ownTitle" :text="t.ownText">
      <CopyTable :copies="findings.own" />
    </AppSection>
    <AppSection v-if="findings.unsearched.length" :title="t.unsearchedTitle">
      <AppNotice v-for="({ place, reason }, index) in findings.unsearched" :key="index" tone="warning">
        <strong>{{ place }}</strong>
        {{ reason }}
      </AppNotice>
    </AppSection>
    <AppSection v-if="findings.backups.length" :title="t.backupsTitle" :text="t.backupsText">
      <ul class="card backups">
        <li v-for="{ path, made } in findings.backups" :key="path">
          {{ path }}
          <span v-if="made" class="muted">{{ formatDate(made) }}</span>
        </li>
      </ul>
    </AppSection>
    <template v-if="!shown.isErased">
      <AppNotice v-if="findings.too_many" tone="warning">
        <label class="row">
          <input v-model="areAllOne" type="checkbox" />
          {{ t.allOne(findings.too_many) }}
        </label>
      </AppNotice>
      <div class="row">
        <AppButton
          variant="danger"
          :icon="Eraser"
          :disabled="busy || (!!findings.too_many && !areAllOne)"
          @click="erase"
        >
          {{ t.erasePerson }}
        </AppButton>
      </div>
    </template>
  </template>
</template>

<style scoped>
.backups {
  overflow-wrap: anywhere;
}
</style>
