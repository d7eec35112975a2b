package dev.penstock.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.servlet.AsyncContext;
import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.MultipartConfigElement;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.EnumSet;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;
import org.junit.jupiter.api.Test;

/** The filter in Tomcat. A request that is held is an asynchronous one. */
class ServletBehaviourTest extends AdapterSuite {
  private static final Logger TOMCATS_LOG = Logger.getLogger("org.apache");

  private final Tomcat tomcat = new Tomcat();

  @Override
  void serve() throws LifecycleException {
    TOMCATS_LOG.setLevel(Level.OFF);
    // Or each Tomcat would make the folder of the first one again.
    System.setProperty("catalina.home", folder.toString());
    tomcat.setBaseDir(folder.toString());
    tomcat.setPort(0);
    tomcat.getConnector().setProperty("address", "127.0.0.1");
    tomcat
        .addContext("", null)
        .addServletContainerInitializer((classes, context) -> register(context), null);
    tomcat.start();
  }

  private void register(ServletContext context) {
    Filter cors =
        (request, response, chain) -> {
          ((HttpServletResponse) response).setHeader("Access-Control-Allow-Origin", "*");
          chain.doFilter(request, response);
        };
    var earlier = context.addFilter("cors", cors);
    earlier.setAsyncSupported(true);
    earlier.addMappingForUrlPatterns(EnumSet.of(DispatcherType.REQUEST), true, "/*");
    var filter = context.addFilter("penstock", new PenstockFilter(penstock, registry));
    filter.setAsyncSupported(true);
    filter.addMappingForUrlPatterns(
        EnumSet.of(DispatcherType.REQUEST, DispatcherType.ASYNC), true, "/*");
    var servlet = context.addServlet("shop", new Shop());
    servlet.setAsyncSupported(true);
    servlet.setMultipartConfig(new MultipartConfigElement(folder.toString()));
    servlet.addMapping("/*");
  }

  @Test
  void anAsynchronousRequestIsAdmittedOnceAndMeteredThroughEveryDispatch() throws Exception {
    limit(budget("RefuseNew", "{responseBytes: 1}", "1K"));

    assertThat(call("acme", "later text 7").bytes()).isEqualTo(14);
    assertThat(call("acme", "again again answer 100").bytes()).isEqualTo(100);

    awaitMetric("penstock_cost_total", 114);
    assertThat(report().policies().get(0).limits().get(0).matched()).isEqualTo(2);
  }

  @Test
  void aStopReachesTheClientFromAnyThreadAndThoughItIsSwallowed() throws Exception {
    limit(budget("Interrupt", "{responseBytes: 1, reported: {rows: 1}}", "100"));

    assertThat(call("a", "again charge 101").status()).isEqualTo(422);
    assertThat(call("b", "later answer 101").status()).isEqualTo(422);
    assertThat(call("c", "swallow charge 101").status()).isEqualTo(422);
    assertThat(call("d", "text 51").status()).isEqualTo(422);
  }

  @Test
  void aStopReachesTheClientThoughTheServletSendsAnError() throws Exception {
    limit(budget("Interrupt", "{reported: {rows: 1}}", "100"));

    assertThat(call("acme", "blame charge 101").status()).isEqualTo(422);
  }

  @Test
  void aStopReachesTheClientThoughAnotherThreadCompletesTheRequest() throws Exception {
    limit(budget("Interrupt", "{reported: {rows: 1}}", "100"));

    assertThat(call("acme", "later charge 101").status()).isEqualTo(422);
  }

  @Test
  void aRefusedChargeKeepsTheHeadersThatAreNotTheResponsesOwn() throws Exception {
    limit(budget("Interrupt", "{reported: {rows: 1}}", "100"));

    Answer refused = call("acme", "download charge 101");

    assertThat(refused.status()).isEqualTo(422);
    assertThat(refused.headers())
        .containsEntry("access-control-allow-origin", "*")
        .doesNotContainKeys("content-disposition", "etag")
        .doesNotContainEntry("cache-control", "max-age=60");
  }

  @Test
  void aRequestThatGoesOnAfterItsTimeoutKeepsItsSlot() throws Exception {
    limit("concurrency: {total: {limit: 1}}");
    var request = send("acme", "overdue hold", 0);
    Runnable release = nextHeld();

    assertThat(registry.get("penstock.in.flight").gauge().value()).isOne();

    release.run();
    assertThat(request.join().status()).isEqualTo(200);
    awaitMetric("penstock_in_flight", 0);
  }

  @Test
  void aCostHeaderThatIsSetAgainReplacesTheFirst() throws Exception {
    limit(budget("RefuseNew", "{reported: {rows: 1}}", "100"));

    assertThat(call("acme", "recount").status()).isEqualTo(200);

    assertThat(registry.get("penstock.cost").functionCounter().count()).isEqualTo(35);
  }

  @Test
  void aBodyThatTheContainerParsesIsChargedThoughItHasNoLength() throws Exception {
    limit(budget("RefuseNew", "{requestBytes: 1}", "1M"));
    String head = "--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\n";

    postChunk("parts", "multipart/form-data; boundary=b", head + "x".repeat(5000) + "\r\n--b--");
    awaitMetric("penstock_cost_total", 5000);
    postChunk("form", "application/x-www-form-urlencoded", "f=" + "x".repeat(299));
    awaitMetric("penstock_cost_total", 5300);
  }

  private void postChunk(String action, String type, String body) throws IOException {
    String request =
        String.join(
            "\r\n",
            "POST " + PATH + " HTTP/1.1",
            "Host: localhost",
            "Connection: close",
            "Do: " + action,
            "Content-Type: " + type,
            "Transfer-Encoding: chunked\r\n",
            Integer.toHexString(body.length()),
            body,
            "0\r\n\r\n");
    try (var socket =
        new Socket(InetAddress.getLoopbackAddress(), tomcat.getConnector().getLocalPort())) {
      socket.getOutputStream().write(request.getBytes(UTF_8));
      assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
          .startsWith("HTTP/1.1 200");
    }
  }

  @Test
  void anAsynchronousResponseThatHasBegunIsChargedButNotCut() throws Exception {
    limit(budget("Interrupt", "{responseBytes: 1}", "500K"));

    assertThat(call("acme", "later stream 1000000").bytes()).isEqualTo(1_000_000);

    awaitMetric("penstock_cost_total", 1_000_000);
  }

  @Override
  boolean seesAWaiterHangUp() {
    return false;
  }

  @Override
  void stopServing() throws LifecycleException {
    tomcat.stop();
    tomcat.destroy();
  }

  @Override
  CompletableFuture<Answer> send(String tenant, String action, int bodyBytes) {
    return Http.send(tomcat.getConnector().getLocalPort(), extras, tenant, action, bodyBytes);
  }

  private static final class DispatchOnTimeout implements AsyncListener {
    @Override
    public void onTimeout(AsyncEvent event) {
      event.getAsyncContext().dispatch();
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
      event.getAsyncContext().setTimeout(0);
    }

    @Override
    public void onComplete(AsyncEvent event) {}

    @Override
    public void onError(AsyncEvent event) {}
  }

  private final class Shop extends HttpServlet {
    private static final long serialVersionUID = 1;

    @Override
    protected void doPost(HttpServletRequest request, HttpServletResponse response)
        throws IOException, ServletException {
      String rest = (String) request.getAttribute("do");
      if (request.getHeader("Do").equals("parts")) {
        assertThat(request.getPart("f")).isIn(request.getParts());
        return;
      }
      if (request.getHeader("Do").equals("form")) {
        assertThat(request.getParameter("f")).isNotEmpty();
        return;
      }
      if (rest == null) {
        assertThat(request.getInputStream().readAllBytes()).hasSize(request.getContentLength());
      }
      act(rest != null ? rest : request.getHeader("Do"), request, response);
    }

    private void act(String what, HttpServletRequest request, HttpServletResponse response)
        throws IOException {
      String[] action = what.split(" ", 2);
      switch (action[0]) {
        case "answer" -> response.getOutputStream().write(new byte[Integer.parseInt(action[1])]);
        case "text" -> {
          response.setContentType("text/plain; charset=UTF-8");
          response.getWriter().print("é".repeat(Integer.parseInt(action[1])));
        }
        case "stream" -> {
          try (OutputStream out = response.getOutputStream()) {
            for (int left = Integer.parseInt(action[1]); left > 0; left -= PART) {
              out.write(new byte[PART]);
            }
          }
        }
        case "charge" -> PenstockFilter.permit(request).charge("rows", Long.parseLong(action[1]));
        case "report" -> response.setHeader("Penstock-Cost", action[1]);
        case "download" -> {
          response.setHeader("Content-Disposition", "attachment");
          response.setHeader("ETag", "\"1\"");
          response.setHeader("Cache-Control", "max-age=60");
          act(action[1], request, response);
        }
        case "recount" -> {
          response.setHeader("Penstock-Cost", "rows=10");
          response.setHeader("Penstock-Cost", "rows=30");
          response.addHeader("Penstock-Cost", "rows=5");
        }
        case "late" -> {
          response.setStatus(Integer.parseInt(action[1]));
          held.add(request.startAsync()::complete);
        }
        case "trailer" -> {
          response.setTrailerFields(() -> Map.of("Penstock-Cost", action[1]));
          response.flushBuffer();
          held.add(request.startAsync()::complete);
        }
        case "hold" -> held.add(request.startAsync()::complete);
        case "again" -> {
          request.setAttribute("do", action[1]);
          request.startAsync().dispatch();
        }
        case "later" -> later(action[1], request.startAsync());
        case "swallow" -> {
          try {
            act(action[1], request, response);
          } catch (RefusedException e) {
            response.setStatus(500);
          }
        }
        case "blame" -> {
          try {
            act(action[1], request, response);
          } catch (RefusedException e) {
            response.sendError(500);
          }
        }
        case "overdue" -> {
          request.setAttribute("do", action[1]);
          AsyncContext async = request.startAsync();
          async.setTimeout(1);
          async.addListener(new DispatchOnTimeout());
        }
        default -> throw new IllegalStateException("a crash");
      }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void later(String what, AsyncContext async) {
      CompletableFuture.runAsync(
          () -> {
            try {
              act(
                  what,
                  (HttpServletRequest) async.getRequest(),
                  (HttpServletResponse) async.getResponse());
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            } finally {
              async.complete();
            }
          });
    }
  }
}
