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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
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
 * hold/POLICY/POOL/ID    SIZE, or SIZE EXPIRY
 * paused/POLICY/POOL     (empty)
 * checksum               the sum of the other entries' CRCs
 * </pre>
 *
 * MVStore does not check the contents of its pages, hence the checksum. As a sum it follows each
 * change without reading the rest.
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
        .keysPerPage(16)
        .cacheSize(4);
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
      String[] parts = key.split("/", 4);
      if (key.startsWith(HOLD)) {
        holds.add(holdOf(new HoldId(new LimitId(parts[1], parts[2]), parts[3]), entry.getValue()));
      } else if (key.startsWith(PAUSED)) {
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
    changes.removed().forEach(id -> set(keyOf(id), null));
    changes.written().forEach(hold -> set(keyOf(hold.id()), valueOf(hold)));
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

  private static String keyOf(HoldId id) {
    return HOLD + id.pool() + "/" + id.id();
  }

  private static String valueOf(Hold hold) {
    return hold.size() + (hold.expiresAt() == null ? "" : " " + hold.expiresAt());
  }

  private static Hold holdOf(HoldId id, String value) {
    String[] parts = value.split(" ", 2);
    return new Hold(
        id, Long.parseLong(parts[0]), parts.length > 1 ? Instant.parse(parts[1]) : null);
  }

  /**
   * Writes nothing, so that a failed commit stays undone and every start is like one after a crash.
   */
  @Override
  public void close() {
    store.closeImmediately();
  }
}
