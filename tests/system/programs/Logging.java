import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.logging.Logger;
import org.lttng.ust.agent.context.ContextInfoManager;
import org.lttng.ust.agent.jul.LttngLogHandler;
import org.lttng.ust.agent.log4j.LttngLogAppender;

/** Logs once at the start and once for each line of input, through JUL and log4j. */
public class Logging {
    public static void main(String[] arguments) throws Exception {
        ContextInfoManager.getInstance().registerContextInfoRetriever("shop", key -> "till-" + key);
        LttngLogHandler handler = new LttngLogHandler();
        LttngLogAppender appender = new LttngLogAppender();
        Logger[] loggers = {Logger.getLogger("shop.cart"), Logger.getLogger("other")};
        for (Logger logger : loggers) {
            logger.setUseParentHandlers(false);
            logger.addHandler(handler);
        }
        org.apache.log4j.Logger legacy = org.apache.log4j.Logger.getLogger("shop.legacy");
        legacy.addAppender(appender);

        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String round = "first"; round != null; round = input.readLine()) {
            for (Logger logger : loggers) {
                logger.info(round + " info of " + logger.getName());
                logger.warning(round + " warning of " + logger.getName());
            }
            legacy.info(round + " info of log4j");
            legacy.error(round + " error of log4j");
            System.out.println(round);
        }
        handler.close();
        appender.close();
    }
}
