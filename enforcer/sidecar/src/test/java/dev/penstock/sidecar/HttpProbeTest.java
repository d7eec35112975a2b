package dev.penstock.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.sidecar.admin.Probe;
import dev.penstock.sidecar.net.SocketAddresses;
import dev.penstock.testkit.Command;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PfxOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The expected verdicts are those of the kubelet's pkg/probe/http and of Go's HTTP client. */
class HttpProbeTest {
  private static final int PASS = 200;
  private static final int FAIL = 503;

  @RegisterExtension final RunningSidecar running = new RunningSidecar();
  private final String own = SocketAddresses.format(running.applicationAddress());
  private final List<String> asked = new CopyOnWriteArrayList<>();
  private final List<MultiMap> headers = new CopyOnWriteArrayList<>();

  @ParameterizedTest
  @CsvSource({
    "301, /down,                     /down,         503",
    "302, /up,                       /up,           200",
    "303, down?x=1#top,              /a/down?x=1,   503",
    "307, ../../b/./up,              /b/up,         200",
    "308, ?again,                    /a/start?again, 503",
    "302, /not up|,                  /not%20up%7C,  503",
    "302, http://OWN,                /,             503",
    "302, //OWN/up,                  /up,           200",
    "302, http://localhost:1/down,   ,              200",
    "302, ftp://OWN/up,              ,              503",
    "302, /%zz/up,                   ,              503",
    "302, /up?a b,                   ,              503",
    "302, '',                        ,              200",
    "300, /down,                     ,              200",
    "304, /down,                     ,              200",
  })
  void followsRedirectsWithinThePod(int status, String location, String followed, int verdict) {
    redirectOnce(status, location.replace("OWN", own));
    start("/a/start", List.of());

    assertThat(verdict()).isEqualTo(verdict);
    assertThat(asked)
        .isEqualTo(followed == null ? List.of("/a/start") : List.of("/a/start", followed));
  }

  @Test
  void theTenthRedirectFails() {
    var left = new AtomicInteger(9);
    running.application =
        request ->
            request
                .response()
                .setStatusCode(left.getAndDecrement() > 0 ? 302 : 200)
                .putHeader("Location", "/")
                .end();
    start("/", List.of());

    assertThat(verdict()).isEqualTo(PASS);
    left.set(10);
    assertThat(verdict()).isEqualTo(FAIL);
  }

  @ParameterizedTest
  @CsvSource({"/up, shop.example", "http://OWN/up, OWN"})
  void theProbesOwnHostOutlastsOnlyARelativeRedirect(String location, String host) {
    redirectOnce(302, location.replace("OWN", own));
    start("/", List.of(Map.entry("Host", "shop.example"), Map.entry("X-Probe", "yes")));

    assertThat(verdict()).isEqualTo(PASS);
    assertThat(headers)
        .map(sent -> sent.get("Host") + " " + sent.get("X-Probe"))
        .containsExactly("shop.example yes", host.replace("OWN", own) + " yes");
  }

  @Test
  void followsARedirectToTlsWhateverTheCertificate(@TempDir Path folder) {
    String keys = folder.resolve("keys.p12").toString();
    var keytool = new ArrayList<String>();
    keytool.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    keytool.addAll(List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=other"));
    keytool.addAll(List.of("-keystore", keys, "-storepass", "secret"));
    Command.run(keytool, Map.of(), "");
    Vertx vertx = Vertx.vertx();
    try {
      var identity = new PfxOptions().setPath(keys).setPassword("secret");
      var secure =
          vertx
              .createHttpServer(new HttpServerOptions().setSsl(true).setKeyCertOptions(identity))
              .requestHandler(this::answer)
              .listen(0, "127.0.0.1")
              .await();
      redirectOnce(301, "https://127.0.0.1:" + secure.actualPort() + "/up");
      start("/", List.of());

      assertThat(verdict()).isEqualTo(PASS);
      assertThat(asked).containsExactly("/", "/up");
    } finally {
      vertx.close().await();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "X-Other,    1,         Accept,     */*",
    "accept,     text/html, Accept,     text/html",
    "Accept,     '',        Accept,     ",
    "X-Other,    1,         User-Agent, kube-probe/penstock",
    "User-Agent, mine,      User-Agent, mine",
    "User-Agent, '',        User-Agent, ",
  })
  void aDefaultHeaderCanBeReplacedOrRemoved(String name, String value, String read, String sent) {
    running.application = this::answer;
    start("/up", List.of(Map.entry(name, value)));

    assertThat(verdict()).isEqualTo(PASS);
    assertThat(headers.get(0).getAll(read)).isEqualTo(sent == null ? List.of() : List.of(sent));
  }

  @ParameterizedTest
  @CsvSource({"/é x/up#top, /%C3%A9%20x/up", "/100%/up, /100%25/up", "/a%2Fb/../up, /a%2Fb/../up"})
  void thePathIsEscapedAndOtherwiseLeftAlone(String path, String sent) {
    running.application = this::answer;
    start(path, List.of());

    assertThat(verdict()).isEqualTo(PASS);
    assertThat(asked).containsExactly(sent);
  }

  @ParameterizedTest
  @CsvSource({"100, 503", "11000, 200"})
  void aBodyTruncatedWithinItsFirst10KibFails(int bytes, int verdict) {
    running.application =
        request ->
            request
                .response()
                .putHeader("Content-Length", "20000")
                .write("x".repeat(bytes))
                .onComplete(sent -> request.connection().close());
    start("/", List.of());

    assertThat(verdict()).isEqualTo(verdict);
  }

  @Test
  void longResponseHeadersPass() {
    running.application =
        request -> request.response().putHeader("Link", "x".repeat(100_000)).end();
    start("/", List.of());

    assertThat(verdict()).isEqualTo(PASS);
  }

  private void redirectOnce(int status, String location) {
    running.application =
        request -> {
          running.application = this::answer;
          note(request);
          request.response().setStatusCode(status).putHeader("Location", location).end();
        };
  }

  private void answer(HttpServerRequest request) {
    note(request);
    request.response().setStatusCode(request.path().endsWith("/up") ? 200 : 500).end();
  }

  private void note(HttpServerRequest request) {
    asked.add(request.uri());
    headers.add(request.headers());
  }

  private void start(String path, List<Map.Entry<String, String>> given) {
    running.probes =
        Map.of("ready", Probe.parse("http://" + own + path, given, Duration.ofSeconds(30)));
    running.startWith("{name: slots, concurrency: {total: {limit: 1}}}");
  }

  private int verdict() {
    return running.admin("GET /probes/ready").statusCode();
  }
}
