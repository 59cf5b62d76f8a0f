import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'

const BINARY = resolve(process.env.MATCHBOOK_BIN ?? '../target/debug/matchbook')

/** That of every account that the tests add. */
export const PASSWORD = 'an invented passphrase'

/** The real binary, serving a temporary workspace. */
export class Server {
  readonly workspace = mkdtempSync(join(tmpdir(), 'matchbook-e2e-'))
  readonly token = randomBytes(24).toString('hex')
  url = 'http://127.0.0.1:0'
  /** All that it has printed since it last started. */
  output = ''
  private process?: ChildProcess
  private readonly env = { PATH: process.env.PATH, MATCHBOOK_TOKEN: this.token }

  /** Runs a command in the workspace, such as `command('run', 'my_recipe')`. */
  command(...words: string[]): string {
    return execFileSync(BINARY, ['-C', this.workspace, ...words], { env: this.env, encoding: 'utf8', stdio: 'pipe' })
  }

  /** Adds an account that has one role in those projects, and answers its token. */
  addUser(name: string, role: string, ...projects: string[]): string {
    const where = projects.flatMap((project) => ['--project', project])
    const words = ['-C', this.workspace, 'user', 'add', name, '--role', role, ...where, '--password-stdin']
    execFileSync(BINARY, words, { env: this.env, input: PASSWORD })
    return this.command('user', 'token', name).trim()
  }

  write(path: string, content: string | Buffer): void {
    mkdirSync(dirname(join(this.workspace, path)), { recursive: true })
    writeFileSync(join(this.workspace, path), content)
  }

  read(path: string): string {
    return readFileSync(join(this.workspace, path), 'utf8')
  }

  /** Takes a free port the first time, and the same port after a `stop`. */
  async start(): Promise<void> {
    const port = new URL(this.url).port
    const child = spawn(BINARY, ['-C', this.workspace, 'serve', '--port', port], { env: this.env })
    this.process = child
    this.url = await new Promise((resolve, reject) => {
      this.output = ''
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (chunk: Buffer) => {
          this.output += chunk.toString()
          const address = /http:\/\/127\.0\.0\.1:[1-9]\d*/.exec(this.output)
          if (address) resolve(address[0])
        })
      }
      child.on('error', reject).on('exit', () => reject(new Error(`the server ended:\n${this.output}`)))
    })
  }

  /** Without warning, as a power cut would. */
  async stop(): Promise<void> {
    if (this.process?.kill('SIGKILL')) await once(this.process, 'exit')
    this.process = undefined
  }

  async remove(): Promise<void> {
    await this.stop()
    rmSync(this.workspace, { recursive: true, force: true })
  }
}
