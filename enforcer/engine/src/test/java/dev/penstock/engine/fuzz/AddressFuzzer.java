package dev.penstock.engine.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.Engine;
import dev.penstock.engine.SimpleRequest;
import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.address.IpRange;
import dev.penstock.policy.value.IpRanges;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Addresses read as the JDK reads them, and a client cannot choose its own. */
public final class AddressFuzzer {
  private static final Pattern PLAIN = Pattern.compile("[\\p{XDigit}:.]+");
  private static final Pattern PORT_OR_ZONE =
      Pattern.compile("(?s)%.*|(?<=^[\\d.]{7,15}):\\d{1,5}$");
  private static final Engine ENGINE =
      Fuzzing.engine(
          "trustedProxies: [10.0.0.0/8], limits: [{name: a, key: [{clientIP: true}], rate: {scope: Pod, perKey: {limit: 1, per: 1s}}}]");

  private AddressFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = Fuzzing.text(input);
    IpAddress address = IpAddress.parse(text);
    assertThat(IpAddress.parse("1" + text + "1", 1, text.length() + 1)).isEqualTo(address);
    if (address != null) {
      String bare = text.startsWith("[") ? text.substring(1, text.indexOf(']')) : text;
      assertThat(address)
          .isEqualTo(
              IpAddress.of(InetAddress.ofLiteral(PORT_OR_ZONE.matcher(bare).replaceFirst(""))));
      var key = new StringBuilder();
      address.appendKey(key);
      assertThat(IpRanges.key(key.toString())).isEqualTo(key.toString());
    }
    checkUsualSpelling(text);
    checkRange(text);
    assertThat(clientBehindProxy(text + ", 192.0.2.7, 10.0.0.2")).isEqualTo("192.0.2.7");
    assertThat(clientBehindProxy(text)).matches("\\(none\\)|[\\d.]+|[\\da-f:]+/64");
  }

  private static void checkUsualSpelling(String text) {
    InetAddress known;
    try {
      known = InetAddress.ofLiteral(PLAIN.matcher(text).matches() ? text : "::1");
    } catch (IllegalArgumentException _) {
      return;
    }
    assertThat(IpAddress.parse(known.getHostAddress())).isEqualTo(IpAddress.of(known));
  }

  private static void checkRange(String text) {
    IpRange range;
    try {
      range = IpRanges.range(text);
    } catch (IllegalArgumentException e) {
      Fuzzing.assertPrintable(e.getMessage());
      return;
    }
    IpAddress base = range.base();
    assertThat(range.contains(base)).isTrue();
    for (int bit = 0; bit < 128; bit++) {
      long flip = Long.MIN_VALUE >>> (bit % 64);
      var other =
          bit < 64
              ? new IpAddress(base.high() ^ flip, base.low())
              : new IpAddress(base.high(), base.low() ^ flip);
      assertThat(range.contains(other))
          .isEqualTo(bit >= range.bits() && other.isV4() == base.isV4());
    }
  }

  private static String clientBehindProxy(String forwardedFor) {
    var request =
        new SimpleRequest(
            "GET",
            "/",
            Map.of("x-forwarded-for", List.of(forwardedFor)),
            IpAddress.parse("10.0.0.1"));
    return ENGINE.explain(request).getFirst().key();
  }
}
