package dev.penstock.sidecar.proxy.exchange;

import dev.penstock.engine.RequestCharges;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.util.AsciiString;
import java.util.ArrayList;
import java.util.List;

/** The header fields that the proxy itself reads, writes or strips. */
final class ProxyHeaders {
  static final AsciiString COST = AsciiString.cached(RequestCharges.COST_HEADER);
  static final AsciiString REQUEST_ID = AsciiString.cached("penstock-request");

  private static final AsciiString FORWARDED_FOR = AsciiString.cached("x-forwarded-for");
  private static final String PREFIX = "penstock";

  private ProxyHeaders() {}

  /** Removes every {@code Penstock-*} field, which a client may neither set nor read. */
  static void strip(MessageHead head) {
    List<CharSequence> found = null;
    boolean announcesTrailers = false;
    for (var fields = head.fields(); fields.hasNext(); ) {
      CharSequence name = fields.next().getKey();
      announcesTrailers |= HttpHeaderNames.TRAILER.contentEqualsIgnoreCase(name);
      if (isOwn(name)) {
        found = found != null ? found : new ArrayList<>();
        found.add(name);
      }
    }
    if (found != null) {
      found.forEach(head::remove);
    }
    if (announcesTrailers) {
      stripAnnouncement(head);
    }
  }

  private static void stripAnnouncement(MessageHead head) {
    List<String> names = HeaderLists.split(head.values(HttpHeaderNames.TRAILER));
    if (names.removeIf(ProxyHeaders::isOwn)) {
      head.remove(HttpHeaderNames.TRAILER);
      if (!names.isEmpty()) {
        head.add(HttpHeaderNames.TRAILER, String.join(", ", names));
      }
    }
  }

  /**
   * CGI and its successors give {@code Penstock_Request} the same name as {@code Penstock-Request}.
   */
  private static boolean isOwn(CharSequence name) {
    int end = PREFIX.length();
    return name.length() > end
        && (name.charAt(end) == '-' || name.charAt(end) == '_')
        && AsciiString.regionMatchesAscii(name, true, 0, PREFIX, 0, end);
  }

  /** Leaves one field, since many applications read only the first. */
  static void appendForwardedFor(MessageHead head, CharSequence peer) {
    List<? extends CharSequence> earlier = head.values(FORWARDED_FOR);
    if (earlier.isEmpty()) {
      head.add(FORWARDED_FOR, peer);
    } else {
      head.remove(FORWARDED_FOR);
      head.add(FORWARDED_FOR, (String.join(", ", earlier) + ", " + peer).stripLeading());
    }
  }
}
