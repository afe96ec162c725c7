"""Small workloads for Debian 12's programs, each of which gives the same output every time."""

from comparison import NOBODY, Case

# The header is found only through the environment, which the driver must hand on to the compiler proper.
UNIT = {"unit.c": "#include <setting.h>\nint scaled(int x) { return x * SETTING; }\n",
        "headers/setting.h": "#define SETTING 7\n"}
HEADERS = {"CPATH": "headers"}
TEMPLATES = {"unit.cpp": """#include <utility>
template <int N> int sum() { if constexpr (N) return N + sum<N - 1>(); else return 0; }
std::pair<int, int> both() { return {sum<20>(), sum<30>()}; }
"""}
HELLO = {"hello.c": """#include <stdio.h>
int answer(int half) { return 2 * half; }
int main(void) { printf("answer %d\\n", answer(21)); }
"""}
OBJECT = "gcc -g -fPIC -c hello.c"
# The debugged program inherits the library, and a debugger rightly tells of the listener thread if asked to.
GDB = {"commands": """set print thread-events off
break answer
commands
silent
end
run
printf "half is %d\\n", half
"""}
NUMBERS = "seq 200000 >numbers"

TOOLCHAINS = [
    Case("clang", "clang -O2 -S -o - unit.c", "scaled:", files=UNIT, env=HEADERS, quick=True),
    Case("clang++", "clang++ -std=c++17 -fno-integrated-cc1 -S -o - unit.cpp", "both", files=TEMPLATES),
    Case("clang-tidy", "clang-tidy --checks=-*,readability-magic-numbers unit.c --", "42 is a magic number",
         files=UNIT | {"unit.c": "#include <setting.h>\nint f(void) { return 42 * SETTING; }\n"},
         env=HEADERS),
    Case("clang-format", "clang-format --style=GNU hello.c", "answer (int half)", files=HELLO, counted=True),
    Case("llvm-nm", "llvm-nm hello.o", "T answer", files=HELLO, given=OBJECT, counted=True),
    Case("ld.lld", "ld.lld -shared --threads=2 -Map=- -o hello.so hello.o", "answer", files=HELLO,
         given=OBJECT, writes=("hello.so",)),
    Case("gcc", "gcc -O2 -o unit.so -shared -fPIC unit.c", "scaled", files=UNIT, env=HEADERS,
         writes=("unit.so",), quick=True),
    Case("g++", "g++ -std=c++17 -S -o - unit.cpp", "both", files=TEMPLATES),
    Case("gfortran", "gfortran -O2 -S -o - unit.f90", "total_:",
         files={"unit.f90": "real function total(a)\nreal a(100)\ntotal = sum(a)\nend\n"}),
    Case("ld.bfd", "ld.bfd -shared -M -o hello.so hello.o", "answer", files=HELLO, given=OBJECT,
         writes=("hello.so",), counted=True),
    Case("objdump", "objdump -dS hello.o", "return 2 * half", files=HELLO, given=OBJECT, counted=True),
    Case("bison", "bison -o sum.c sum.y", "yyparse", files={"sum.y": "%%\nsum: 'n' | sum '+' 'n';\n"},
         writes=("sum.c",)),
    Case("make", "make -s -j2", "first\nsecond", quick=True,
         files={"Makefile": "all: first second\n\t@cat $^\nfirst second:\n\t@echo $(shell echo $@) >$@\n"}),
    Case("cmake", "cmake -P script.cmake", "-- child", files={"script.cmake": """
execute_process(COMMAND echo child OUTPUT_VARIABLE said)
message(STATUS ${said})
"""}),
    Case("ninja", "ninja", "[2/2]", writes=("last",), files={"build.ninja": """rule copy
  command = cp $in $out
build middle: copy build.ninja
build last: copy middle
"""}),
    Case("git", "git -c 'alias.story=!git gc -q && git log --stat' story", "200000 insertions", quick=True,
         env={"GIT_CONFIG_NOSYSTEM": "1"},
         given=f"{NUMBERS}; git init -q; git add .; git -c user.name=A -c user.email=a@invalid commit -qm 1"),
    Case("gdb", "gdb -nx -batch -x commands hello", "half is 21", files=HELLO | GDB,
         given="gcc -g -o hello hello.c"),
    Case("strace", "strace -qq -e trace=mkdirat,mkdir -e signal=none mkdir made", '"made", 0777)'),
    # With -f it follows each thread, and waits for all of them to end.
    Case("strace-seccomp", "strace -f --seccomp-bpf -qq -e trace=symlinkat -o /dev/null ln -sv to from",
         "'from' -> 'to'"),
]

PYTHON = """import concurrent.futures, ctypes, hashlib, multiprocessing, os, sqlite3, subprocess, sys
with multiprocessing.Pool(2) as pool:
    print(pool.map(abs, range(-3, 3)))
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    print(list(pool.map(lambda size: hashlib.sha256(bytes(size)).hexdigest(), [10, 10000, 100000])))
print(subprocess.getoutput("echo $CPATH"), ctypes.CDLL("libm.so.6").ilogb(ctypes.c_double(1024)))
print(sqlite3.connect(":memory:").execute("select 6 * 7").fetchall(), file=sys.stderr)
sys.exit(3)
"""
PERL = """use POSIX; use List::Util 'sum';
my %squares = map { $_ => $_ * $_ } 1 .. 5000;
print floor(sum(values %squares) / 7), "\\n";
"""
RUBY = """require 'digest/sha2'
puts 3.times.map { |n| Thread.new { Digest::SHA256.hexdigest('x' * n) } }.map(&:value)
Process.wait(fork { puts Fiber.new { Fiber.yield 'forked' }.resume })
puts `echo spawned`
"""
NODE = """const {Worker} = require('worker_threads');
console.log(require('child_process').execSync('echo spawned').toString());
new Worker('require("worker_threads").parentPort.postMessage(6 * 7)', {eval: true})
    .on('message', (answer) => console.log('answer', answer));
"""
JAVA = """public class Main {
    public static void main(String[] words) throws Exception {
        long sum = java.util.stream.LongStream.range(0, 3000000).parallel().sum();
        System.gc();
        new ProcessBuilder("echo", "spawned").inheritIO().start().waitFor();
        System.out.println(sum);
    }
}
"""
# Scripts take low descriptors for themselves, and wait for every child that they have.
SHELL = {"script": """trap 'echo trapped' USR1
exec 3>three 4>four 5>five
for word in $(seq 3); do (echo "$word" | tr 1-3 a-c >&3) & wait; done
exec 3>&- 4>&- 5>&-
kill -USR1 $$
cat three four five
echo complaint >&2
exit 5
"""}

LANGUAGES = [
    Case("python", "python3 script.py", "headers 10", status=3, files={"script.py": PYTHON}, env=HEADERS,
         quick=True),
    # It imports nothing: `furrow record` adds a folder to PYTHONPATH, and to search that allocates.
    Case("python-alone", "python3 -S -c 'print(len(repr(list(range(9999)))))'", "58884",
         env={"PYTHONHASHSEED": "0", "PYTHONMALLOC": "malloc"}, counted=True),
    Case("perl", "perl script.pl", "5954166785", files={"script.pl": PERL}, env={"PERL_HASH_SEED": "0"},
         counted=True, quick=True),
    Case("ruby", "ruby --disable-gems script.rb", "forked\nspawned", files={"script.rb": RUBY}),
    Case("lua", """lua5.4 -e 'local t = {} for n = 1, 9999 do t[n] = {n .. "x"} end print(t[#t][1])'""",
         "9999x", counted=True),
    Case("node", "node script.js", "answer 42", files={"script.js": NODE}),
    Case("tcl", "tclsh script.tcl", "SPAWNED",
         files={"script.tcl": "after 1 {set said [exec echo spawned | tr a-z A-Z]}; vwait said; puts $said"}),
    # Its performance data would be left in /tmp.
    Case("java", "java -XX:-UsePerfData -Xmx64m Main", "spawned\n4499998500000", files={"Main.java": JAVA},
         given="javac -J-XX:-UsePerfData Main.java"),
    Case("gawk", "gawk '{ seen[$1 % 1000] = $1 } END { print length(seen), seen[7] }' numbers", "1000 9007",
         given="seq 9999 >numbers", counted=True),
    Case("jq", "jq -n '[range(5000) | {key: tostring, value: .}] | from_entries | add'", "12497500",
         counted=True, quick=True),
    Case("bash", "bash script", "trapped\na\nb\nc", status=5, files=SHELL, quick=True),
    Case("dash", "dash script", "trapped\na\nb\nc", status=5, files=SHELL),
    Case("zsh", "zsh -f script", "trapped\na\nb\nc", status=5, files=SHELL),
    Case("busybox", "busybox sh script", "trapped\na\nb\nc", status=5, files=SHELL),
]

TOOLS = [
    Case("ripgrep", "rg --threads=2 --count --no-filename 777 .", "560\n560",
         given=f"{NUMBERS}; cp numbers 2"),
    Case("fzf", "fzf --filter=19999", "199999", given=NUMBERS, around='exec "$@" <numbers'),
    Case("sqlite3", """sqlite3 data "create table t as select value, printf('%x', value) as hex
         from generate_series(1, 5000); create index i on t(hex); select max(hex) from t" """, "fff",
         writes=("data",), counted=True),
    Case("xz", "xz -1 --threads=2 --block-size=100K numbers", "7zXZ", given=NUMBERS, writes=("numbers.xz",),
         quick=True),
    Case("zstd", "zstd -q -T2 -B512K numbers", "/\\xfd", given=NUMBERS, writes=("numbers.zst",)),
    Case("sort", "sort --parallel=2 --reverse --numeric-sort numbers", "200000\n199999", given=NUMBERS),
    Case("sed", r"sed -E 's/(.)\1/<&>/' numbers", "1<99>9", given="seq 2000 >numbers", counted=True),
    Case("tar", "tar --list --verbose --file numbers.tgz", "numbers",
         given=f"{NUMBERS}; tar czf numbers.tgz numbers"),
    Case("openssl", "openssl x509 -in certificate -noout -text", "CN = example", counted=True,
         given="openssl req -x509 -newkey ed25519 -nodes -keyout key -out certificate -subj /CN=example"),
    Case("curl", "curl -q --silent --show-error file://@HERE@/hello.c", "int answer", files=HELLO,
         counted=True),
    Case("xmllint", "xmllint --xpath 'sum(//n)' numbers.xml", "500500", counted=True,
         given="(echo '<all>'; seq -f '<n>%g</n>' 1000; echo '</all>') >numbers.xml"),
    Case("file", "file hello.c hello.o", "relocatable", files=HELLO, given=OBJECT, counted=True),
    # It has a preloaded library of its own, and a daemon.
    Case("fakeroot", "fakeroot sh -c 'touch owned; chown 12:34 owned; stat -c %u:%g owned'", "12:34",
         unprivileged=True),
]

NGINX = """daemon off;
worker_processes 2;
pid nginx.pid;
error_log stderr warn;
events {}
http {
    access_log off;
    client_body_temp_path body;
    fastcgi_temp_path fastcgi;
    proxy_temp_path proxy;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server { listen 127.0.0.1:@PORT@; root .; aio threads; }
}
"""
MEMCACHED_CLIENT = """import socket
with socket.create_connection(("127.0.0.1", @PORT@)) as server:
    server.sendall(b"set count 0 0 2\\r\\n41\\r\\nincr count 1\\r\\nget count\\r\\nquit\\r\\n")
    print(server.makefile().read())
"""
SSHD = {"sshd_config": """ListenAddress 127.0.0.1:@PORT@
HostKey @HERE@/host
PidFile @HERE@/sshd.pid
AuthorizedKeysFile @HERE@/guest.pub
AuthenticationMethods publickey
AllowUsers guest
StrictModes no
LogLevel ERROR
""", "passwd": f"""root:*:0:0::/:/bin/false
sshd:*:{NOBODY - 1}:{NOBODY}::/run/sshd:/bin/false
guest:*:{NOBODY}:{NOBODY}::@HERE@:/bin/sh
"""}
REDIS = "redis-cli -s @HERE@/socket"

SERVERS = [
    # As root, nginx and memcached give up their privileges.
    Case("nginx", "nginx -p @HERE@ -c nginx.conf -e stderr", "served\n" * 3,
         files={"nginx.conf": NGINX, "page": "served\n"}, ready="test -s nginx.pid",
         client="curl -q --silent --show-error --fail --max-time 20 'http://127.0.0.1:@PORT@/page?[1-3]'"),
    Case("memcached", "memcached --listen=127.0.0.1 --port=@PORT@ --threads=2 --user=nobody",
         "VALUE count 0 2\n42", files={"client.py": MEMCACHED_CLIENT}, ready="python3 client.py",
         client="python3 client.py"),
    # The package redis-tools has the server under another name, by which it chooses what to be.
    Case("redis", "./redis-server --port 0 --unixsocket socket --logfile log", "5000\nBackground saving",
         given='ln -s "$(command -v redis-check-rdb)" redis-server', ready=f"{REDIS} ping", client=f"""
         {REDIS} eval 'for n = 1, 5000 do redis.call("set", n, n) end return redis.call("dbsize")' 0
         {REDIS} bgsave
         until {REDIS} info persistence | grep -q rdb_bgsave_in_progress:0; do sleep 0.05; done
         redis-check-rdb dump.rdb | grep 'keys read'"""),
    Case("postgres", "postgres -D data -k @HERE@ -c listen_addresses= -c log_min_messages=fatal -c fsync=off "
         "-c jit=off -c force_parallel_mode=on", "12502500", unprivileged=True,
         given="initdb --no-sync --auth=trust --username=guest data",
         ready="grep -q ready data/postmaster.pid",
         client="psql -X -h @HERE@ -U guest postgres -c 'create table t as select generate_series(1, 5000) n'"
         " -c 'select sum(n) from t'"),
    # Before the login, a child runs in an empty root folder, as another user and under a seccomp filter.
    # The accounts and that folder exist only in a mount namespace of the test's own.
    Case("sshd", "sshd -D -e -f @HERE@/sshd_config", "logged in as guest", files=SSHD, needs_root=True,
         given="""for key in host guest; do ssh-keygen -q -t ed25519 -N '' -f $key; done
         echo "[127.0.0.1]:@PORT@ $(cat host.pub)" >known""",
         around="""exec unshare --mount sh -ec 'mount --bind passwd /etc/passwd; mount -t tmpfs none /run
         mkdir -m 755 /run/sshd; exec "$@"' sh "$@" """, ready="test -s sshd.pid",
         client="ssh -F none -i guest -o IdentitiesOnly=yes -o BatchMode=yes -o UserKnownHostsFile=known "
         "-p @PORT@ guest@127.0.0.1 'echo logged in as $(id -un)'"),
]

PAGE = {"page.html": "<body><script>document.body.append('answer ' + 6 * 7)</script>"}
# Debian's starter script depends on the free room in /dev/shm, and the log has times and process ids.
# The browser is kept from name servers and from the machine's message buses.
CHROMIUM = ("/usr/lib/chromium/chromium --headless --disable-gpu --disable-quic --no-first-run "
            "--disable-background-networking --disable-component-update --disable-sync --log-level=3 "
            "--user-data-dir=profile '--host-resolver-rules=MAP * ~NOTFOUND' "
            "--dump-dom file://@HERE@/page.html")
NO_BUSES = {"DBUS_SYSTEM_BUS_ADDRESS": "disabled:", "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
HOLD_NAMESPACES = """mkfifo made
unshare --map-root-user --mount --uts sh -c 'hostname inside; echo >made; exec sleep 600' &
trap 'kill $!' EXIT
read -r _ <made
ln -s /proc/$!/ns held
"$@"
"""

SANDBOXES = [
    Case("unshare", "unshare --map-root-user --mount --pid --fork sh -c 'echo $(id -u) is process $$'",
         "0 is process 1", unprivileged=True, needs_user_namespaces=True, quick=True),
    Case("nsenter", "nsenter --preserve-credentials --user=held/user --mount=held/mnt --uts=held/uts "
         "uname -n", "inside", around=HOLD_NAMESPACES, unprivileged=True, needs_user_namespaces=True),
    Case("bubblewrap", "bwrap --unshare-all --hostname inside --ro-bind / / --dev /dev --cap-drop ALL "
         "sh -c 'echo $(uname -n) is process $$'", "inside is process 2", unprivileged=True,
         needs_user_namespaces=True),
    Case("setpriv", f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups --no-new-privs id",
         f"uid={NOBODY}", needs_root=True, quick=True),
    Case("capsh", "capsh --keep=1 --user=nobody --caps=cap_kill+eip --addamb=cap_kill -- "
         "-c 'id -u; grep ^Cap /proc/self/status'", "CapAmb:\t0000000000000020", needs_root=True),
    # A static program needs nothing else in the new root folder.
    Case("chroot", f"chroot --userspec={NOBODY}:{NOBODY} . /hello", "answer 42", files=HELLO,
         given="gcc -static -o hello hello.c", needs_root=True),
    # It runs its formatters under a seccomp filter.
    Case("man", "man --local-file page.1", "shown - by man", quick=True,
         files={"page.1": ".TH PAGE 1\n.SH NAME\nshown \\- by man\n"}),
    # Even without the sandbox, the zygote counts its threads in /proc/self/task and insists on one.
    # The browser has a malloc built in.
    Case("chromium-as-root", f"{CHROMIUM} --no-sandbox", "answer 42", files=PAGE, env=NO_BUSES,
         needs_root=True, bears_listener=False, allocates=False),
    Case("chromium-in-sandbox", CHROMIUM, "answer 42", files=PAGE, env=NO_BUSES, unprivileged=True,
         needs_user_namespaces=True, bears_listener=False, allocates=False),
]

CASES = TOOLCHAINS + LANGUAGES + TOOLS + SERVERS + SANDBOXES
