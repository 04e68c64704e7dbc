<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>
<hierarchy rotation="0">
<node index="0" class="android.widget.FrameLayout" package="com.example.shop" bounds="[0,0][1080,2400]">
<node class="android.widget.EditText" text="a@b" hint="Email" resource-id="com.example.shop:id/email" focused="true" bounds="[40,200][1040,320]"/>
<node class="android.widget.EditText" text="•••" hint="PIN" password="true" enabled="false" bounds="[40,340][1040,460]"/>
<node class="android.widget.LinearLayout" bounds="[0,480][1080,600]">
<node class="android.widget.TextView" text="Wi-Fi" bounds="[40,500][600,580]"/>
<node class="android.widget.Switch" checkable="true" checked="true" bounds="[900,500][1040,580]"/>
</node>
<node class="androidx.recyclerview.widget.RecyclerView" scrollable="true" bounds="[0,620][1080,2000]">
<node class="android.widget.TextView" text="Tea &amp; honey&#10;" bounds="[0,620][1080,740]"/>
<node class="android.widget.TextView" text="12 &#8364;" selected="true" bounds="[0,1960][1080,2080]"/>
</node>
<node class="android.view.View" clickable="true" drawing-order="3" bounds="[40,2100][1040,2240]">
<node class="android.widget.ImageView" content-desc="Save" bounds="[60,2120][160,2220]"/>
</node>
</node>
</hierarchy>
