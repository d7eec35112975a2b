package dev.penstock.policy.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.policy.address.IpAddress;
import dev.penstock.policy.value.IpRanges;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Holds the address parser against the JDK's spelling of addresses, and ranges against arithmetic.
 */
class AddressesTest {
  @Property(seed = "1")
  void everySpellingOfAnIpv4AddressIsTheSame(@ForAll int bits) throws UnknownHostException {
    InetAddress address = InetAddress.getByAddress(ByteBuffer.allocate(4).putInt(bits).array());
    String text = address.getHostAddress();
    String hex = "::FFFF:%x:%x".formatted(bits >>> 16, bits & 0xffff);
    for (String spelling : List.of(text, text + ":80", "::ffff:" + text, "[" + hex + "]:80")) {
      assertThat(IpAddress.parse(spelling)).as(spelling).isEqualTo(IpAddress.of(address));
    }
    assertThat(IpRanges.key(hex)).isEqualTo(text);
  }

  @Property(seed = "2")
  void anyRunOfZerosMayBeLeftOut(
      @ForAll @Size(8) List<Short> groups,
      @ForAll @IntRange(max = 7) int from,
      @ForAll @IntRange(min = 1, max = 8) int length)
      throws UnknownHostException {
    int to = Math.min(8, from + length);
    ByteBuffer bytes = ByteBuffer.allocate(16);
    for (int i = 0; i < 8; i++) {
      bytes.putShort(i >= from && i < to ? 0 : groups.get(i));
    }
    InetAddress address = InetAddress.getByAddress(bytes.array());
    String text = hex(groups.subList(0, from)) + "::" + hex(groups.subList(to, 8));
    for (String spelling : List.of(text, address.getHostAddress(), "[" + text + "%eth0]:443")) {
      assertThat(IpAddress.parse(spelling)).as(spelling).isEqualTo(IpAddress.of(address));
    }
  }

  @Property(seed = "3")
  void aKeyThatIsCopiedFromAReportNamesItself(@ForAll @Size(8) List<Short> groups) {
    String key = IpRanges.key(hex(groups));
    assertThat(IpRanges.key(key)).isEqualTo(key);
  }

  @Property(seed = "4")
  void aRangeHoldsWhatSharesItsPrefix(
      @ForAll long low,
      @ForAll @IntRange(max = 128) int bits,
      @ForAll @IntRange(max = 127) int flip) {
    long high = 0x2001_0db8_0000_0001L;
    BigInteger mask = BigInteger.ONE.shiftLeft(127 - flip);
    var other = new IpAddress(high ^ mask.shiftRight(64).longValue(), low ^ mask.longValue());
    String base = "2001:db8:0:1:" + "%016x".formatted(low).replaceAll("(....)(?!$)", "$1:");
    assertThat(IpRanges.range(base + "/" + bits).contains(other)).isEqualTo(flip >= bits);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        ":",
        ":::",
        ":1",
        "1:",
        "::1:",
        "1::2::3",
        "1:2:3:4:5:6:7",
        "1:2:3:4:5:6:7:8:9",
        "1:2:3:4::5:6:7:8",
        "1:2:3:4:5:6:7:1.2.3.4",
        "12345::",
        "1.2.3",
        "1.2.3.4.5",
        "1.2.3.256",
        "01.2.3.4",
        "1.2.3.4:",
        "[::1",
        "[::1]80",
        "[1.2.3.4]",
        "unknown",
        "١.2.3.4"
      })
  void isNoAddress(String text) {
    assertThat(IpAddress.parse(text)).isNull();
  }

  private static String hex(List<Short> groups) {
    return groups.stream().map("%x"::formatted).collect(Collectors.joining(":"));
  }
}
