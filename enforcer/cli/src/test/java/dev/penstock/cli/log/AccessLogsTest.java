package dev.penstock.cli.log;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.policy.address.IpAddress;
import dev.penstock.testkit.Project;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class AccessLogsTest {
  private static final Map<String, String> NO_MAPPING = Map.of();

  static Stream<Arguments> lines() {
    return Pattern.compile("(?m)^([^#\\s].*)\n  (.*)")
        .matcher(Project.read("enforcer/cli/src/test/resources/log-lines.txt"))
        .results()
        .map(found -> Arguments.of(found.group(1), found.group(2)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("lines")
  void readsALine(String line, String expected) throws IOException {
    if (expected.startsWith("! ")) {
      assertThatThrownBy(() -> read(NO_MAPPING, line)).hasMessageContaining(expected.substring(2));
    } else {
      assertThat(describe(read(NO_MAPPING, line).get(0))).isEqualTo(expected);
    }
  }

  @Test
  void takesFieldsFromWhereItIsTold() throws IOException {
    String json =
        "{\"at\": 1772366401.5, \"time\": \"soon\", \"r\": {\"verb\": \"PUT\", \"where\": \"/a\"},"
            + " \"took\": 500, \"org\": 7, \"x_tenant\": \"other\"}";
    var userMapping =
        Map.of(
            "time",
            "at",
            "method",
            "r.verb",
            "path",
            "r.where",
            "duration",
            "took:ms",
            "header.X-Tenant",
            "org");
    assertThat(describe(read(userMapping, json).get(0)))
        .isEqualTo("12:00:01Z PUT /a took=PT0.5S x-tenant=7");

    String text =
        "a.com - ann [01/Mar/2026:12:00:00 +0000] \"GET / HTTP/1.1\" 200 - \"-\" \"-\" 0.25";
    assertThat(
            describe(
                read(Map.of("header.x-tenant", "remote_user", "duration", "extra1:s"), text)
                    .get(0)))
        .isEqualTo("12:00:00Z GET / took=PT0.25S x-tenant=ann");
  }

  @Test
  void lineEndsAndMarksChangeNothing() throws IOException {
    for (String end : List.of("\n", "\r\n", "\r", " \n\n")) {
      String log = "\uFEFF" + line("00", "/a") + end + line("01", "/b") + end;
      assertThat(read(NO_MAPPING, log))
          .extracting(LoggedRequest::target)
          .containsExactly("/a", "/b");
    }
  }

  @Test
  void eachLogsSecondIsSpreadOnItsOwnAmongExactTimes() throws IOException {
    String first = String.join("\n", line("01", "/late"), line("00", "/a1"), line("00", "/a2"));
    String second = (line("00", "/b") + "\n").repeat(4);
    assertThat(read(NO_MAPPING, first, second, line("00.600", "/exact")))
        .extracting(request -> request.arrival() % 10_000_000_000L / 1_000_000 + request.target())
        .containsExactly(
            "0/a1", "0/b", "250/b", "500/a2", "500/b", "600/exact", "750/b", "1000/late");
  }

  @Test
  void sortsMoreThanFitsInOneBatchAndKeepsTheOrderOfTies() throws IOException {
    var random = new Random(1);
    int[] seconds = random.ints(30_000, 10, 60).toArray();
    var log = new StringBuilder();
    for (int i = 0; i < seconds.length; i++) {
      log.append(line(seconds[i] + ".0", "/" + i + "/" + "x".repeat(random.nextInt(1500))))
          .append('\n');
    }
    assertThat(
            read(NO_MAPPING, log.toString()).stream()
                .map(r -> Integer.valueOf(r.target().split("/", -1)[1]))
                .toList())
        .isEqualTo(
            IntStream.range(0, seconds.length)
                .boxed()
                .sorted(Comparator.comparingInt(i -> seconds[i]))
                .toList());
  }

  @Test
  void skipsLinesThatAreTooLongAndGoesOn() throws IOException {
    String log =
        String.join(
            "\r\n", "x".repeat(3 << 20), line("00", "/" + "x".repeat(70_000)), line("00", "/"));
    try (AccessLogs traffic = traffic(NO_MAPPING)) {
      traffic.read("log", new ByteArrayInputStream(log.getBytes(UTF_8)));
      assertThat(traffic.requests()).isEqualTo(1);
      assertThat(traffic.errors().toString())
          .contains("log:1: it is longer than 1 MiB", "log:2: its request is larger than 60 KiB");
    }
  }

  @Test
  void aBrokenJsonLineDoesNotSpoilTheNext() throws IOException {
    String good =
        "{\"time\": 1772366400, \"pad\": \"" + "x".repeat(20_000) + "\", \"request\": \"GET /\"}";
    String log = String.join("\n", good, "{\"a\": [1", good, good + " {", good, "{\"a\": \"", good);
    assertThat(read(NO_MAPPING, log)).hasSize(4);
  }

  @Test
  void aTimeInManyBracketsDoesNotOverflowTheStack() {
    String time = "[".repeat(200_000) + "1772366400" + "]".repeat(200_000);
    assertThatThrownBy(() -> read(NO_MAPPING, "{\"time\": \"" + time + "\"}"))
        .hasMessageContaining("is not a time");
  }

  @Test
  void namesWhatIsWrongWithAWholeFile() throws IOException {
    var gzip = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(gzip)) {
      out.write((line("00", "/") + "\n").repeat(100).getBytes(UTF_8));
    }
    Map<String, byte[]> files =
        Map.of(
            "is empty", new byte[0],
            "must be UTF-8", line("00", "/").getBytes(UTF_16),
            "cut short", Arrays.copyOf(gzip.toByteArray(), gzip.size() - 10));
    for (var file : files.entrySet()) {
      try (AccessLogs traffic = traffic(NO_MAPPING)) {
        assertThatThrownBy(() -> traffic.read("log", new ByteArrayInputStream(file.getValue())))
            .hasMessageContaining(file.getKey());
      }
    }
  }

  @Property(seed = "1")
  void readsTimesAsTheJdkWritesThem(
      @ForAll @LongRange(min = 700_000_000_000_000_000L, max = 7_000_000_000_000_000_000L)
          long nanos,
      @ForAll @IntRange(min = -48, max = 56) int quarterHours) {
    var time =
        Instant.EPOCH.plusNanos(nanos).atOffset(ZoneOffset.ofTotalSeconds(quarterHours * 900));
    String common = DateTimeFormatter.ofPattern("dd/MMM/uuuu:HH:mm:ss Z", Locale.US).format(time);
    var timestamps = new TimestampParser();
    assertThat(timestamps.parse(new ByteSlice().set(common)))
        .isEqualTo(nanos - nanos % NumberParser.SECOND);
    for (String text : List.of(DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time), "" + nanos)) {
      assertThat(timestamps.parse(new ByteSlice().set(text))).as(text).isEqualTo(nanos);
    }
  }

  private static String line(String second, String path) {
    return "192.0.2.1 - - [2026-03-01T12:00:%sZ] \"GET %s HTTP/1.1\" 200 5".formatted(second, path);
  }

  private static AccessLogs traffic(Map<String, String> userMapping) throws IOException {
    return new AccessLogs(
        new FieldMapping(List.of("user-agent", "x-tenant"), List.of(), userMapping), List.of());
  }

  private static List<LoggedRequest> read(Map<String, String> userMapping, String... logs)
      throws IOException {
    List<LoggedRequest> requests = new ArrayList<>();
    try (AccessLogs traffic = traffic(userMapping)) {
      for (String log : logs) {
        traffic.read("log", new ByteArrayInputStream(log.getBytes(UTF_8)));
      }
      traffic.play(true, requests::add);
    }
    return requests;
  }

  private static String describe(LoggedRequest request) {
    var text =
        new StringBuilder(
            Instant.EPOCH.plusNanos(request.arrival()).toString().replace("2026-03-01T", ""));
    text.append(' ').append(request.method()).append(' ').append(request.target());
    IpAddress peer = request.peer();
    if (peer != null) {
      peer.appendKey(text.append(" from="));
    }
    text.append(
        request.durationNanos() == 0 ? "" : " took=" + Duration.ofNanos(request.durationNanos()));
    text.append(request.requestBytes() == 0 ? "" : " in=" + request.requestBytes());
    text.append(request.responseBytes() == 0 ? "" : " out=" + request.responseBytes());
    for (String name : List.of("host", "x-forwarded-for", "user-agent", "x-tenant")) {
      text.append(
          request.header(name, 0) == null ? "" : " " + name + "=" + request.header(name, 0));
    }
    return text.toString();
  }
}
