package dev.penstock.engine.key;

import dev.penstock.engine.match.ParameterValues;
import dev.penstock.policy.KeyHash;
import dev.penstock.policy.KeyPart;
import dev.penstock.policy.WrittenKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The caller that one request belongs to under one limit. Reused from request to request, so
 * whoever keeps it takes a {@link #copy}. Only {@link #shown} may leave the engine.
 */
public final class Key {
  public static final int NO_TIER = -1;

  private static final int MAX_SHOWN_LENGTH = 128;

  private static final long PREFLIGHT = Fingerprint.finish(Fingerprint.addPart(0, "preflight"));

  /**
   * A longer key is copied as its hashes, since a copy may outlive the request that pays for it.
   */
  private static final int MAX_COPIED_BYTES = 1024;

  private CharSequence[] values = {};
  private int size;
  private final List<ParameterValues> scratch = new ArrayList<>(0);
  private int scratchInUse;
  private boolean additional;
  private int tier = NO_TIER;
  private KeyPart[] parts = {};
  private long fingerprint;

  /** 0 until asked for. */
  private long digest;

  /** Set in a copy that was too long to keep its values. */
  private @Nullable String shown;

  /** A key that finds its buckets, and cannot be {@link #shown}. */
  public static Key withoutValues(long fingerprint, long digest, boolean additional, int tier) {
    Key key = new Key();
    key.tier = tier;
    key.additional = additional;
    key.fingerprint = fingerprint;
    key.digest = digest;
    return key;
  }

  void start(KeyPart[] parts, boolean additional) {
    this.additional = additional;
    scratchInUse = 0;
    this.parts = parts;
    size = 0;
    fingerprint = Fingerprint.START;
    digest = 0;
  }

  /** Room for a part's values that are not in the request as they stand. */
  ParameterValues scratch() {
    if (scratchInUse == scratch.size()) {
      scratch.add(new ParameterValues());
    }
    ParameterValues values = scratch.get(scratchInUse++);
    values.clear();
    return values;
  }

  /** Which of the overrides with a {@code match} the request fits, or {@link #NO_TIER}. */
  public int tier() {
    return tier;
  }

  public void setTier(int tier) {
    this.tier = tier;
  }

  void add(CharSequence value) {
    if (size == values.length) {
      values = Arrays.copyOf(values, size + 1);
    }
    values[size++] = value;
    fingerprint = Fingerprint.addPart(fingerprint, value);
  }

  void finish() {
    fingerprint = Fingerprint.finish(fingerprint);
  }

  void finishAsNone(boolean preflight) {
    size = 0;
    fingerprint = preflight ? PREFLIGHT : Fingerprint.finish(Fingerprint.START);
  }

  /** Whether this is a CORS preflight that could not carry its key. No per-key limit applies. */
  public boolean isPreflight() {
    return fingerprint == PREFLIGHT;
  }

  /** Whether the request has another key before this one. Totals count only the first. */
  public boolean isAdditional() {
    return additional;
  }

  /** Names this key within this process. */
  public long fingerprint() {
    return fingerprint;
  }

  /** Names this key in every process. Costs a SHA-256 for each part, the first time. */
  public long digest() {
    if (digest == 0) {
      digest =
          digestOf(Arrays.stream(values, 0, size).mapToLong(v -> KeyHash.bitsOf(v.toString())));
    }
    return digest;
  }

  /** The most memory that the values take, with those left over from earlier requests. */
  public long memoryBytes() {
    long bytes = 0;
    for (CharSequence value : values) {
      bytes += ParameterValues.bytesOutsideBuffers(value);
    }
    for (int i = 0; i < scratch.size(); i++) {
      bytes += scratch.get(i).memoryBytes();
    }
    return bytes;
  }

  public Key copy() {
    if (shown != null || memoryBytes() > MAX_COPIED_BYTES) {
      Key hashes = withoutValues(fingerprint, digest(), additional, tier);
      hashes.shown = shown();
      return hashes;
    }
    Key copy = new Key();
    copy.parts = parts;
    copy.values = new CharSequence[size];
    for (int i = 0; i < size; i++) {
      copy.values[i] = values[i].toString();
    }
    copy.size = size;
    copy.additional = additional;
    copy.tier = tier;
    copy.fingerprint = fingerprint;
    copy.digest = digest;
    return copy;
  }

  /** This key for reports and logs: secrets hashed, the rest cut short and made printable. */
  public String shown() {
    if (shown != null) {
      return shown;
    }
    StringJoiner text = new StringJoiner(WrittenKey.PART_SEPARATOR);
    for (int i = 0; i < size; i++) {
      String value = values[i].toString();
      text.add(parts[i].originOf(value).show() ? printable(value) : KeyHash.of(value));
    }
    return text.setEmptyValue(WrittenKey.NONE_TEXT).toString();
  }

  private static String printable(String value) {
    StringBuilder text = new StringBuilder();
    for (int at = 0; at < value.length(); at = value.offsetByCodePoints(at, 1)) {
      int c = value.codePointAt(at);
      String piece = isPrintable(c) ? Character.toString(c) : String.format("\\u%04x", c);
      if (text.length() + piece.length() > MAX_SHOWN_LENGTH) {
        break;
      }
      text.append(piece);
    }
    return text.toString();
  }

  private static boolean isPrintable(int c) {
    return switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          false;
      default -> true;
    };
  }

  static long fingerprintOf(List<String> values) {
    Key key = new Key();
    key.start(key.parts, false);
    values.forEach(key::add);
    key.finish();
    return key.fingerprint;
  }

  /** Keys in the store are named by this, so it may never change. */
  static long digestOf(LongStream partHashes) {
    return partHashes.reduce(1, (digest, part) -> digest * 0x9e3779b97f4a7c15L + part);
  }
}
