package dev.penstock.cli.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.cli.common.LimitInputs;
import dev.penstock.engine.Request;
import dev.penstock.engine.token.TokenVerdict;
import dev.penstock.policy.ClaimName;
import dev.penstock.policy.address.IpAddress;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A request of a log, and the bytes that stand for it while it is being sorted. */
public final class LoggedRequest implements Request {
  static final int MAX_BYTES = 60 * 1024;

  private static final int WHOLE_SECONDS = 1;
  private static final int HAS_PEER = 2;
  private static final Set<String> PREFLIGHT_HEADERS =
      Set.of("origin", "access-control-request-method");

  private final FieldMapping mapping;
  private final int recordBytes;
  private final long durationNanos;
  private final long requestBytes;
  private final long responseBytes;
  private final @Nullable IpAddress peer;
  private final Map<String, Long> costs;
  private final String method;
  private final String target;
  private final @Nullable String[] headers;

  /** Which of the logs it is from. */
  final int log;

  final boolean wholeSeconds;
  long arrival;

  /** Writes what the constructor reads. The arrival comes first, to be sorted by. */
  static void write(
      RequestDecoder request, LineFields line, FieldMapping mapping, int log, ByteBuffer out)
      throws UnreadableLineException {
    try {
      IpAddress peer = request.peer;
      out.putLong(request.arrival).putInt(log);
      out.put((byte) ((request.wholeSeconds ? WHOLE_SECONDS : 0) | (peer != null ? HAS_PEER : 0)));
      out.putLong(Math.max(0, request.durationNanos));
      out.putLong(request.requestBytes).putLong(request.responseBytes);
      if (peer != null) {
        out.putLong(peer.high()).putLong(peer.low());
      }
      for (long cost : request.costs) {
        out.putLong(cost);
      }
      write(request.method, out);
      write(request.target, out);
      for (int i = 0; i < mapping.headers().size(); i++) {
        write(line.value(FieldMapping.HOST_SLOT + i), out);
      }
    } catch (BufferOverflowException e) {
      throw new UnreadableLineException("its request is larger than 60 KiB");
    }
  }

  LoggedRequest(FieldMapping mapping, ByteBuffer in) {
    this.mapping = mapping;
    recordBytes = in.remaining();
    arrival = in.getLong();
    log = in.getInt();
    int flags = in.get();
    wholeSeconds = (flags & WHOLE_SECONDS) != 0;
    durationNanos = in.getLong();
    requestBytes = in.getLong();
    responseBytes = in.getLong();
    peer = (flags & HAS_PEER) == 0 ? null : new IpAddress(in.getLong(), in.getLong());
    costs = mapping.costs().isEmpty() ? Map.of() : new HashMap<>();
    for (int i = 0; i < mapping.costs().size(); i++) {
      costs.put(mapping.costs().get(i), in.getLong());
    }
    method = text(in, in.getChar());
    target = text(in, in.getChar());
    headers = new String[mapping.headers().size()];
    for (int i = 0; i < headers.length; i++) {
      int length = in.getChar();
      headers[i] = length == 0 ? null : text(in, length);
    }
  }

  private static void write(@Nullable ByteSlice text, ByteBuffer out) {
    out.putChar((char) (text == null ? 0 : text.length()));
    if (text != null) {
      out.put(text.bytes, text.from, text.length());
    }
  }

  private static String text(ByteBuffer in, int length) {
    int start = in.position();
    in.position(start + length);
    return new String(in.array(), in.arrayOffset() + start, length, UTF_8);
  }

  /** Errs high: a byte of text may take two, and each header and cost is an object. */
  public int heapBytes() {
    return 128 + 2 * recordBytes + 48 * (headers.length + costs.size());
  }

  /** In nanoseconds since 1970. */
  public long arrival() {
    return arrival;
  }

  /** 0 if the log does not tell, as are the sizes and costs. */
  public long durationNanos() {
    return durationNanos;
  }

  public long requestBytes() {
    return requestBytes;
  }

  public long responseBytes() {
    return responseBytes;
  }

  public Map<String, Long> costs() {
    return costs;
  }

  @Override
  public String method() {
    return method;
  }

  @Override
  public String target() {
    return target;
  }

  @Override
  public @Nullable String host() {
    return header("host", 0);
  }

  @Override
  public @Nullable IpAddress peer() {
    return peer;
  }

  @Override
  public @Nullable String header(String lowerCaseName, int index) {
    int position = index == 0 ? mapping.headers().indexOf(lowerCaseName) : -1;
    if (position >= 0) {
      return headers[position];
    }
    // Logs rarely have what marks a CORS preflight, and nearly every OPTIONS request is one.
    boolean marksPreflight =
        method.equals("OPTIONS") && index == 0 && PREFLIGHT_HEADERS.contains(lowerCaseName);
    return marksPreflight ? "" : null;
  }

  @Override
  public boolean mayHaveUnderscoreInHeaderName() {
    return false;
  }

  @Override
  public @Nullable String principal() {
    return header(LimitInputs.PRINCIPAL, 0);
  }

  /** Never null, so that a logged token is not verified: it has long expired. */
  @Override
  public TokenVerdict.Claims verifiedClaims() {
    Map<String, Object> claims = new HashMap<>();
    for (int i = 0; i < headers.length; i++) {
      String name = mapping.headers().get(i);
      if (headers[i] != null && name.startsWith(LimitInputs.CLAIM)) {
        put(claims, ClaimName.parse(name.substring(LimitInputs.CLAIM.length())).path(), headers[i]);
      }
    }
    return new TokenVerdict.Claims(String.valueOf(claims.get("iss")), claims);
  }

  @SuppressWarnings("unchecked") // Every map here is made here.
  private static void put(Map<String, Object> parent, List<String> path, String value) {
    if (path.size() == 1) {
      parent.put(path.getFirst(), value);
    } else if (parent.computeIfAbsent(path.getFirst(), _ -> new HashMap<>())
        instanceof Map<?, ?> child) {
      put((Map<String, Object>) child, path.subList(1, path.size()), value);
    }
  }
}
