package dev.penstock.runtime.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.engine.pool.Hold;
import dev.penstock.engine.pool.HoldId;
import dev.penstock.engine.pool.Storage.Changes;
import dev.penstock.engine.pool.Storage.Contents;
import dev.penstock.policy.LimitId;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.zip.CRC32C;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.type.StringDataType;
import org.jspecify.annotations.Nullable;

/**
 * A ledger in one map of an MVStore, whose failures are unchecked.
 *
 * <pre>
 * format                 1
 * commits                how many there have been
 * hold/NUMBER            POLICY/POOL/SIZE/EXPIRY/ID, where EXPIRY may be empty
 * paused/POLICY/POOL     (empty)
 * checksum               the sum of the other entries' CRCs
 * </pre>
 *
 * MVStore does not check the contents of its pages, hence the checksum. As a sum it follows each
 * change without reading the rest.
 *
 * <p>Holds are numbered as they arrive. Items mostly leave in the order in which they came, so a
 * commit rewrites a few pages at each end, where keys made of ids would touch a page for each hold.
 */
final class LedgerFile implements AutoCloseable {
  private static final String VERSION = "1";
  private static final String FORMAT = "format";
  private static final String COMMITS = "commits";
  private static final String CHECKSUM = "checksum";
  private static final String HOLD = "hold/";
  private static final String PAUSED = "paused/";

  private static final int COMMITS_PER_COMPACTION = 64;

  private final MVStore store;
  private final MVMap<String, String> entries;
  private final Map<HoldId, Long> numbers = new HashMap<>();
  private long nextNumber;
  private Set<LimitId> paused = Set.of();
  private long checksum;

  static LedgerFile forReading(Path file) {
    return new LedgerFile(builder(file).readOnly().open());
  }

  static LedgerFile forWriting(Path file) {
    MVStore store = builder(file).open();
    // MVStore keeps old data for 45 s in case the disk is behind. Here every commit is synced.
    store.setRetentionTime(0);
    return new LedgerFile(store);
  }

  private static MVStore.Builder builder(Path file) {
    return new MVStore.Builder()
        .fileName("file:" + file.toAbsolutePath())
        .autoCommitDisabled()
        .autoCommitBufferSize(0)
        .cacheSize(1);
  }

  private LedgerFile(MVStore store) {
    this.store = store;
    try {
      entries =
          store.openMap(
              "ledger",
              new MVMap.Builder<String, String>()
                  .keyType(StringDataType.INSTANCE)
                  .valueType(StringDataType.INSTANCE));
    } catch (RuntimeException e) {
      store.closeImmediately();
      throw e;
    }
  }

  /** Reads and checks all of it. To be called before the first commit, unless the file is new. */
  Contents read() throws IOException {
    String format = entries.get(FORMAT);
    if (format == null) {
      throw new IOException("it holds no ledger");
    }
    if (!format.equals(VERSION)) {
      throw new IOException("it has format " + format + ", and this release reads " + VERSION);
    }
    List<Hold> holds = new ArrayList<>();
    Set<LimitId> pools = new HashSet<>();
    checksum = 0;
    for (Map.Entry<String, String> entry : entries.entrySet()) {
      String key = entry.getKey();
      if (!key.equals(CHECKSUM)) {
        checksum += crc(key, entry.getValue());
      }
      if (key.startsWith(HOLD)) {
        Hold hold = holdOf(entry.getValue());
        holds.add(hold);
        long number = HexFormat.fromHexDigitsToLong(key.substring(HOLD.length()));
        numbers.put(hold.id(), number);
        nextNumber = number + 1;
      } else if (key.startsWith(PAUSED)) {
        String[] parts = key.split("/", 3);
        pools.add(new LimitId(parts[1], parts[2]));
      }
    }
    if (!Long.toString(checksum).equals(entries.get(CHECKSUM))) {
      throw new IOException("its contents do not match their checksum");
    }
    paused = Set.copyOf(pools);
    return new Contents(holds, paused);
  }

  long commits() {
    return Long.parseLong(entries.getOrDefault(COMMITS, "0"));
  }

  /** Atomic and durable. */
  void commit(Changes changes, Set<LimitId> nowPaused) {
    for (HoldId id : changes.removed()) {
      Long number = numbers.remove(id);
      if (number != null) {
        set(keyOf(number), null);
      }
    }
    for (Hold hold : changes.written()) {
      set(keyOf(numbers.computeIfAbsent(hold.id(), id -> nextNumber++)), valueOf(hold));
    }
    if (!nowPaused.equals(paused)) {
      paused.forEach(pool -> set(PAUSED + pool, null));
      nowPaused.forEach(pool -> set(PAUSED + pool, ""));
      paused = nowPaused;
    }
    long commits = commits() + 1;
    set(FORMAT, VERSION);
    set(COMMITS, Long.toString(commits));
    entries.put(CHECKSUM, Long.toString(checksum));
    if (commits % COMMITS_PER_COMPACTION == 0) {
      store.compact(50, 256 * 1024);
    }
    store.commit();
    store.sync();
  }

  private void set(String key, @Nullable String value) {
    String old = value == null ? entries.remove(key) : entries.put(key, value);
    checksum += crc(key, value) - crc(key, old);
  }

  private static long crc(String key, @Nullable String value) {
    if (value == null) {
      return 0;
    }
    var crc = new CRC32C();
    crc.update((key + '\n' + value).getBytes(UTF_8));
    return crc.getValue();
  }

  private static String keyOf(long number) {
    return HOLD + HexFormat.of().toHexDigits(number);
  }

  private static String valueOf(Hold hold) {
    String expiry = Objects.toString(hold.expiresAt(), "");
    return hold.id().pool() + "/" + hold.size() + "/" + expiry + "/" + hold.id().id();
  }

  private static Hold holdOf(String value) {
    String[] parts = value.split("/", 5);
    return new Hold(
        new HoldId(new LimitId(parts[0], parts[1]), parts[4]),
        Long.parseLong(parts[2]),
        parts[3].isEmpty() ? null : Instant.parse(parts[3]));
  }

  /**
   * Writes nothing, so that a failed commit stays undone and every start is like one after a crash.
   */
  @Override
  public void close() {
    store.closeImmediately();
  }
}
