/* One lane: two writers, a collector and its successors, and a snapshot, as in docs/architecture.md. Each record
 * takes one slot, and a writer or collector may die between any two steps. Memory is sequentially consistent here;
 * the orderings that make it so are argued beside the code.
 *
 * -DSPARE: writers take a lock, in place of a restartable sequence. -DOVERWRITE, -DLOSSLESS: what a full lane
 * does. -DSNAPSHOT: a snapshot takes the collector's place. -DBUG=name plants one of the mistakes below. */

#define SLOTS 2
#define EVENTS_EACH 2
#define ALL (2 * EVENTS_EACH)
#define NOBODY 0

#define commit_before_copy 1
#define release_before_checkpoint 2
#define no_cutting_back 3
#define no_look_after_copy 4
#define look_at_head_not_limit 5
#define no_abort 6
#define take_from_living 7
#define no_takeover 8
#ifndef BUG
#define BUG 0
#endif

/* Shared memory. */
byte data[SLOTS];
byte head, limit, tail, discarded;
/* Of a spare lane; of a CPU's, the last writer to have entered its sequence, which aborts the other's. */
byte owner = NOBODY;

/* The disk: the positions in the stream's file, and the checkpoint. */
byte file[ALL + 2];
byte file_length, saved_length, saved_tail, saved_overwritten;

/* The truth, which no step of the protocol reads; but the kernel does tell who is dead. */
byte truth[ALL];
byte commits, returned, cut_short;
bool is_dead[3];
byte writers_left = 2;

#ifdef SPARE
#define UNINTERRUPTED true
#else
#define UNINTERRUPTED (owner == self || BUG == no_abort)
#endif

#define OR_DIE :: atomic { true -> cut_short++; goto dead }

inline copy_record() {
    if
    :: atomic { UNINTERRUPTED -> data[place % SLOTS] = self * 10 + number }
    :: atomic { !UNINTERRUPTED -> goto again }
    OR_DIE
    fi
}

inline commit() {
    if
    :: atomic { UNINTERRUPTED -> truth[place] = self * 10 + number; head = place + 1; commits++ }
    :: atomic { !UNINTERRUPTED -> goto again }
    OR_DIE
    fi
}

inline unlock() {
#ifdef SPARE
    if
    :: owner = NOBODY
    OR_DIE
    fi
#else
    skip
#endif
}

proctype writer(byte self) {
    byte number, place, seen_limit, seen_tail;
again:
    atomic {
        place = 0; seen_limit = 0; seen_tail = 0;
        if
        :: number == EVENTS_EACH -> goto done
        :: else
        fi
    }
#ifdef SPARE
    atomic {
        owner == NOBODY || (is_dead[owner] && BUG != no_takeover) || BUG == take_from_living -> owner = self
    }
#else
    owner = self;
#endif
    place = head;
    if
    :: place < limit ->
#if BUG == commit_before_copy
        commit(); copy_record();
#else
        copy_record(); commit();
#endif
        unlock();
        atomic { returned++; number++; goto again }
    :: else
    fi;

    /* The slow step. */
    seen_limit = limit;
    seen_tail = tail;
    place = head;
    if
    :: place < seen_limit -> unlock(); goto again
#ifndef OVERWRITE
    :: place >= seen_limit && place - seen_tail >= SLOTS ->
        unlock();
#ifdef LOSSLESS
        tail != seen_tail;
        goto again
#else
        atomic { discarded++; returned++; number++; goto again }
#endif
#endif
    :: else
    fi;
    if
    :: atomic { limit = (limit == seen_limit -> place + 1 : limit) }
    OR_DIE
    fi;
    unlock();
    goto again;

dead:
    is_dead[self] = true;
done:
    writers_left--
}

/* Whether no writer can have come round to a position. */
#if BUG == no_look_after_copy
#define IS_INTACT(position) true
#elif BUG == look_at_head_not_limit
#define IS_INTACT(position) (head - position <= SLOTS)
#else
#define IS_INTACT(position) (limit - position <= SLOTS)
#endif

#define OR_BE_REPLACED :: atomic { deaths < 2 -> deaths++; goto take_over }

inline save() {
    if
    :: atomic { saved_length = file_length; saved_tail = position; saved_overwritten = overwritten }
    OR_BE_REPLACED
    fi
}

inline release() {
    if
    :: tail = position
    OR_BE_REPLACED
    fi
}

proctype collector() {
    byte position, overwritten, copy, deaths, index;
take_over:
    atomic {
        position = saved_tail; overwritten = saved_overwritten; copy = 0;
        file_length = (BUG == no_cutting_back -> file_length : saved_length)
    }
    tail = position;
    do
    :: position < head ->
        copy = data[position % SLOTS];
        if
#ifdef OVERWRITE
        :: atomic { !IS_INTACT(position) -> overwritten++; position++; copy = 0 }
#endif
        :: else ->
            atomic {
                assert(copy == truth[position]);
                file[file_length] = position; file_length++; position++; copy = 0
            }
        fi;
#if BUG == release_before_checkpoint
        release(); save()
#else
        save(); release()
#endif
    :: position == head && writers_left == 0 -> break
    od;
    atomic {
        /* In order, and so each once. Then: each commit is kept or counted, and so is each call that returned. */
        for (index : 1 .. file_length - 1) { assert(file[index - 1] < file[index]) }
        assert(file_length + overwritten == commits);
        assert(returned <= commits + discarded && commits + discarded <= returned + cut_short);
#ifdef LOSSLESS
        assert(discarded == 0 && overwritten == 0)
#endif
    }
}

proctype snapshot() {
    byte end, position, copies[SLOTS];
    end = head;
    for (position : (end > SLOTS -> end - SLOTS : 0) .. end - 1) { copies[position % SLOTS] = data[position % SLOTS] }
    atomic {
        for (position : (end > SLOTS -> end - SLOTS : 0) .. end - 1) {
            assert(!IS_INTACT(position) || copies[position % SLOTS] == truth[position])
        }
    }
}

init {
    atomic {
        run writer(1);
        run writer(2);
#ifdef SNAPSHOT
        run snapshot()
#else
        run collector()
#endif
    }
}
