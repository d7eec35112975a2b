package dev.penstock.runtime.pool;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.penstock.engine.pool.LedgerStorage;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.read.PolicyFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import org.h2.mvstore.MVStoreException;
import org.jspecify.annotations.Nullable;

/**
 * A standalone enforcer's storage: the folder given as {@code --state}.
 *
 * <p>An MVStore whose end is cut off or overwritten opens without complaint, at an older version or
 * empty. That would silently lose acknowledged holds. So a second file, the commit marker, says how
 * many commits the ledger must have. It is written after each commit is durable and so is never
 * ahead, even without a sync of its own. Its lock keeps a second enforcer out.
 */
final class StateFolder implements LedgerStorage {
  static final String LEDGER = "ledger.mv";
  static final String MARKER = "ledger.commits";

  private final Path folder;
  private final Path ledgerPath;
  private final Path markerPath;
  private final FileChannel entries;
  private final FileChannel marker;
  private @Nullable LedgerFile ledger;

  /**
   * Takes the folder for this process, and makes sure that its ledger is whole.
   *
   * @throws IOException with a message for the user; a damaged ledger is left as it is
   */
  static StateFolder claim(Path folder) throws IOException {
    StateFolder state;
    try {
      Files.createDirectories(folder);
      state = new StateFolder(folder);
    } catch (FileSystemException e) {
      String why = e instanceof FileAlreadyExistsException ? "it is a file" : PolicyFiles.why(e);
      throw new IOException(folder + ": cannot be used as a folder for the ledger: " + why, e);
    }
    try {
      state.lock();
      if (state.marker.size() == 0 && Files.notExists(state.ledgerPath)) {
        state.create();
      }
      state.verify();
      return state;
    } catch (IOException | RuntimeException e) {
      state.release();
      throw e;
    }
  }

  private StateFolder(Path folder) throws IOException {
    this.folder = folder;
    ledgerPath = folder.resolve(LEDGER);
    markerPath = folder.resolve(MARKER);
    entries = FileChannel.open(folder, READ);
    try {
      lockWithinProcess();
      marker = FileChannel.open(markerPath, CREATE, READ, WRITE);
    } catch (IOException e) {
      entries.close();
      throw e;
    }
  }

  /**
   * A second enforcer in this process must not even open the marker, for closing it again would
   * drop the first one's lock. The JVM knows of a lock on the folder across class loaders.
   */
  private void lockWithinProcess() throws IOException {
    try {
      entries.tryLock(0, Long.MAX_VALUE, /* shared= */ true);
    } catch (OverlappingFileLockException e) {
      throw new IOException(inUse(), e);
    } catch (IOException ignored) {
      // Not every file system locks folders. The marker's lock still decides.
    }
  }

  private String inUse() {
    return folder + ": is in use by another enforcer";
  }

  private void lock() throws IOException {
    try {
      if (marker.tryLock() == null) {
        throw new IOException(inUse());
      }
    } catch (OverlappingFileLockException e) {
      throw new IOException(inUse(), e);
    }
  }

  /** By a rename, so that a crash cannot leave a half-made ledger that looks damaged. */
  private void create() throws IOException {
    Path draft = folder.resolve(LEDGER + ".new");
    Files.deleteIfExists(draft);
    try (LedgerFile file = LedgerFile.forWriting(draft)) {
      file.commit(Changes.NONE, Set.of());
    } catch (MVStoreException e) {
      throw cannotWrite(e);
    }
    Files.move(draft, ledgerPath, StandardCopyOption.ATOMIC_MOVE);
    entries.force(true);
  }

  private void verify() throws IOException {
    long expected = readMarker();
    if (Files.notExists(ledgerPath) || Files.size(ledgerPath) == 0) {
      throw damaged("it is missing or empty");
    }
    long found;
    try (LedgerFile file = LedgerFile.forReading(ledgerPath)) {
      file.read();
      found = file.commits();
    } catch (IOException | RuntimeException e) {
      throw damaged(Objects.requireNonNullElse(e.getMessage(), e.toString()));
    }
    if (found < expected) {
      throw new IOException(
          "%s: is damaged or out of date: it has %d of the %d commits that were acknowledged. To go on without the rest, delete %s"
              .formatted(ledgerPath, found, expected, markerPath));
    }
  }

  private IOException damaged(String cause) {
    return new IOException(
        "%s: is damaged or unreadable: %s. Restore the folder from a backup, or move it away to start with no holds"
            .formatted(ledgerPath, cause));
  }

  private IOException cannotWrite(MVStoreException e) {
    return new IOException(
        ledgerPath + ": cannot be written: " + Objects.requireNonNullElse(e.getCause(), e), e);
  }

  private long readMarker() throws IOException {
    var bytes = ByteBuffer.allocate(32);
    marker.read(bytes, 0);
    String text = US_ASCII.decode(bytes.flip()).toString();
    if (!text.matches("([0-9]{18}\n)?")) {
      throw new IOException(
          markerPath + ": is damaged. To trust " + LEDGER + " as it is, delete this file");
    }
    return text.isEmpty() ? 0 : Long.parseLong(text.strip());
  }

  @Override
  public Contents open(Runnable onOutsideChange) throws IOException {
    verify();
    try {
      ledger = LedgerFile.forWriting(ledgerPath);
      return ledger.read();
    } catch (MVStoreException e) {
      throw cannotWrite(e);
    }
  }

  @Override
  public void commit(Changes changes, Set<LimitId> paused) throws IOException {
    LedgerFile file = Objects.requireNonNull(ledger);
    try {
      file.commit(changes, paused);
    } catch (MVStoreException e) {
      throw cannotWrite(e);
    }
    marker.write(US_ASCII.encode(String.format(Locale.ROOT, "%018d\n", file.commits())), 0);
  }

  @Override
  public void close() {
    if (ledger != null) {
      ledger.close();
      ledger = null;
    }
  }

  /** Lets another enforcer have the folder. */
  void release() throws IOException {
    try (entries) {
      marker.close();
    }
  }
}
