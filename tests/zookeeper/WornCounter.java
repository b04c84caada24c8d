import java.io.File;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;

/** Writes a snapshot in which /zklock/worn has all but three of its sequence numbers used up. */
public class WornCounter {
    public static void main(String[] arguments) throws Exception {
        DataTree tree = new DataTree();
        tree.createNode("/zklock", new byte[0], ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, 1, 0);
        tree.createNode("/zklock/worn", new byte[0], ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, 2, 0);
        tree.setCversionPzxid("/zklock/worn", Integer.MAX_VALUE - 3, 2);
        tree.lastProcessedZxid = 2;
        File data = new File(arguments[0]);
        new FileTxnSnapLog(data, data).save(tree, new ConcurrentHashMap<>(), true);
    }
}
