package dev.penstock.runtime.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.engine.pool.Hold;
import dev.penstock.engine.pool.HoldId;
import dev.penstock.engine.pool.LedgerStorage.Changes;
import dev.penstock.engine.pool.LedgerStorage.Contents;
import dev.penstock.policy.LimitId;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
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
 * format                 2
 * commits                how many there have been
 * hold/NUMBER            a hold as of the last checkpoint (see {@link HoldFormat})
 * log/COMMIT             the changes of one commit since then. Format 1 had none
 * paused/POLICY/POOL     (empty)
 * checksum               the sum of the other entries' CRCs
 * </pre>
 *
 * MVStore does not check the contents of its pages, hence the checksum. As a sum it follows each
 * change without reading the rest.
 *
 * <p>A commit appends one entry, so it costs the same however many holds there are, and no copy of
 * them stays in memory.
 */
final class LedgerFile implements AutoCloseable {
  private static final String VERSION = "2";
  private static final Set<String> READABLE = Set.of("1", VERSION);
  private static final String FORMAT = "format";
  private static final String COMMITS = "commits";
  private static final String CHECKSUM = "checksum";
  private static final String HOLD = "hold/";
  private static final String LOG = "log/";
  private static final String PAUSED = "paused/";

  private static final int COMMITS_PER_COMPACTION = 64;

  /** About 80,000 usual changes: many more than there can be holds, and soon read at a start. */
  private static final int LOGGED_PER_CHECKPOINT = 4 << 20;

  private final MVStore store;
  private final MVMap<String, String> entries;
  private long loggedChars;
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
    if (!READABLE.contains(format)) {
      throw new IOException(
          "it has format " + format + ", and this release reads up to " + VERSION);
    }
    Map<HoldId, Hold> holds = new LinkedHashMap<>();
    Set<LimitId> pools = new HashSet<>();
    checksum = 0;
    loggedChars = 0;
    for (Map.Entry<String, String> entry : entries.entrySet()) {
      String key = entry.getKey();
      if (!key.equals(CHECKSUM)) {
        checksum += crc(key, entry.getValue());
      }
      if (key.startsWith(HOLD)) {
        Hold hold = HoldFormat.parse(entry.getValue());
        holds.put(hold.id(), hold);
      } else if (key.startsWith(LOG)) {
        HoldFormat.replay(entry.getValue(), holds);
        loggedChars += entry.getValue().length();
      } else if (key.startsWith(PAUSED)) {
        String[] parts = key.split("/", 3);
        pools.add(new LimitId(parts[1], parts[2]));
      }
    }
    if (!Long.toString(checksum).equals(entries.get(CHECKSUM))) {
      throw new IOException("its contents do not match their checksum");
    }
    paused = Set.copyOf(pools);
    return new Contents(List.copyOf(holds.values()), paused);
  }

  long commits() {
    return Long.parseLong(entries.getOrDefault(COMMITS, "0"));
  }

  /** Atomic and durable. */
  void commit(Changes changes, Set<LimitId> nowPaused) throws IOException {
    long commits = commits() + 1;
    if (loggedChars > LOGGED_PER_CHECKPOINT) {
      checkpoint();
    }
    if (!changes.equals(Changes.NONE)) {
      String logged = HoldFormat.of(changes);
      set(keyOf(LOG, commits), logged);
      loggedChars += logged.length();
    }
    if (!nowPaused.equals(paused)) {
      paused.forEach(pool -> set(PAUSED + pool, null));
      nowPaused.forEach(pool -> set(PAUSED + pool, ""));
      paused = nowPaused;
    }
    set(FORMAT, VERSION);
    set(COMMITS, Long.toString(commits));
    entries.put(CHECKSUM, Long.toString(checksum));
    if (commits % COMMITS_PER_COMPACTION == 0) {
      store.compact(50, 256 * 1024);
    }
    store.commit();
    store.sync();
  }

  /** Leaves only the holds that the log adds up to. The commit in hand writes all else anew. */
  private void checkpoint() throws IOException {
    List<Hold> holds = read().holds();
    entries.clear();
    checksum = 0;
    loggedChars = 0;
    paused = Set.of();
    for (int i = 0; i < holds.size(); i++) {
      set(keyOf(HOLD, i), HoldFormat.of(holds.get(i)));
    }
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

  private static String keyOf(String kind, long number) {
    return kind + HexFormat.of().toHexDigits(number);
  }

  /**
   * Writes nothing, so that a failed commit stays undone and every start is like one after a crash.
   */
  @Override
  public void close() {
    store.closeImmediately();
  }
}
